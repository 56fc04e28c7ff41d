"""`train`, `distill` and `adapt`, for a few steps on small panoramas."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from omnimvs_layout import write_dataset

from geo_perception.io import save_rig
from geo_perception.io.images import read_image, write_image
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.storage import load_network
from geo_perception.runtime.weights import load_weights
from geo_perception.scenes import demo_rig, render_rig, scene_for

SMALL = ("--height", 64, "--half-size-share", 0, "--workers", 0)


def checkpoint(out):
    return load_weights(out / "checkpoint.safetensors", "checkpoint")


def changed(path, reference=PACKAGED_WEIGHTS):
    """The network's top-level parts whose weights differ."""
    new, old = load_network(path).state_dict(), load_network(reference).state_dict()
    return {name.split(".")[0] for name in old if not new[name].equal(old[name])}


def test_a_teacher_is_trained_and_then_teaches_a_student(run, small_dino, tmp_path):
    write_image(tmp_path / "photos/Wall.JPG", np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8))
    lesson = (*SMALL, "--steps", 3, "--textures", tmp_path / "photos")
    run("train", "omni", "--dino", small_dino(), *lesson, "--out", tmp_path / "t")
    teacher = tmp_path / "t/teacher.safetensors"
    assert load_network(teacher).encoder.objects[-1].weight.any()
    assert read_image(tmp_path / "t/sample.png").shape == (128, 256, 3)

    run("distill", "omni", "--teacher", teacher, *lesson, "--out", tmp_path / "s")
    assert changed(tmp_path / "s/student.safetensors") >= {"encoder", "volume", "update", "upsample", "guard"}
    last = json.loads((tmp_path / "s/losses.json").read_text())[-1]
    assert min(last["features"], last["teacher"], last["range"]) > 0
    assert "is a teacher" in run("train", "omni", "--network", "student", "--weights", teacher, status=2)


def test_the_guard_can_learn_alone(run, tmp_path):
    run("train", "omni", "--network", "student", "--learn", "guard", *SMALL, "--steps", 2, "--out", tmp_path)
    assert changed(tmp_path / "student.safetensors") == {"guard"}


def test_a_killed_run_resumes(run, tmp_path):
    arguments = ("train", "omni", "--network", "student", *SMALL, "--steps", 20, "--out", tmp_path)
    with subprocess.Popen([sys.executable, "-m", "geo_perception.cli", *map(str, arguments)]) as process:
        while process.poll() is None and not ((tmp_path / "sample.png").exists() and checkpoint(tmp_path)[1]["step"]):
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    step = checkpoint(tmp_path)[1]["step"]
    assert step < 20
    assert f"Resuming at step {step}" in run(*arguments)
    assert checkpoint(tmp_path)[1]["step"] == 20


def test_two_processes_under_torchrun_learn_from_each_others_scenes(run, tmp_path):
    arguments = ("train", "omni", "--network", "student", *SMALL[:4], "--steps", 3, "--guard-share", 0.5)
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "geo_perception.cli"]
    line = [sys.executable, *torchrun, *map(str, (*arguments, "--out", tmp_path / "two"))]
    done = subprocess.run(line, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Finished after 3 steps") == 1

    # The first process has the lone one's scenes, so what sets their gradients apart came from the second.
    run(*arguments, "--out", tmp_path / "one")
    two, one = (checkpoint(tmp_path / name) for name in ("two", "one"))
    assert two[1]["history"][0]["range"] == pytest.approx(one[1]["history"][0]["range"], rel=0.02)
    momenta = [tensors["optimiser.0.0.momentum_buffer"].ravel() for tensors, _ in (two, one)]
    assert 0.05 < np.corrcoef(momenta)[0, 1] < 0.98


def test_a_published_data_set_is_learnt_from(run, tmp_path):
    folder = write_dataset(tmp_path / "omnihouse", {1: scene_for(demo_rig(), 0)}, size=400, band_deg=45)
    run("train", "omni", "--network", "student", "--dataset", folder, *SMALL, "--steps", 2, "--out", tmp_path / "out")
    # An error this small needs the images, the offsets and the truth to agree.
    assert json.loads((tmp_path / "out/losses.json").read_text())[0]["range"] < 0.2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "omni", "--height", 100), "multiple of 64"),
        (("train", "omni", "--minutes", 0), "minutes is 0"),
        (("train", "omni", "--textures", ".", "--dataset", "."), "only one"),
        (("distill", "omni", "--teacher", PACKAGED_WEIGHTS), "expected omni_teacher"),
    ],
)
def test_mistakes_are_named(run, arguments, message):
    assert message in run(*arguments, status=2)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder, rig = tmp_path_factory.mktemp("recording"), demo_rig(400)
    save_rig(rig, folder / "rig.yaml")
    for k, image in enumerate(render_rig(rig, 0, 32).images):
        for frame in range(3):
            write_image(folder / f"cam{k}/{frame}.png", image)
    return folder, "--calibration", folder / "rig.yaml", "--height", 64, "--workers", 0


def test_adapting_keeps_weights_that_match_the_held_out_frames_better(run, recording, tmp_path):
    assert "--weights" in run("adapt", *recording, "--steps", 40, "--rate", 5e-4, "--out", tmp_path)
    verdict = json.loads((tmp_path / "adaptation.json").read_text())
    assert verdict["kept"]
    assert verdict["mismatch"][1] < verdict["mismatch"][0]
    assert "encoder" in changed(tmp_path / "student.safetensors")


def test_adapting_writes_no_weights_that_are_worse(run, recording, tmp_path):
    assert "No weights were written" in run("adapt", *recording, "--steps", 4, "--rate", 0.05, "--out", tmp_path)
    assert not (tmp_path / "student.safetensors").exists()
