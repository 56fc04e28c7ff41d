import json
import shutil

import numpy as np
import pytest

from geo_perception.io import save_rig
from geo_perception.io.images import read_image, write_image


@pytest.fixture
def folder(tmp_path, ring, room):
    """Three frames. In frame 9 the rig has turned by a quarter, so a camera out of step would show."""
    folder = tmp_path / "my récording"
    save_rig(ring, folder / "rig.yaml")
    for name, turn in (("8", 0), ("9", 1), ("10", 0)):
        for k, image in enumerate(np.roll(room.images, turn, 0)):
            write_image(folder / f"cam{k}" / f"{name}.png", image)
    return folder


@pytest.fixture
def omni(run, folder, tmp_path):
    def command(*more, status=0):
        paths = ("--calibration", folder / "rig.yaml", "--out", tmp_path / "out")
        return run("omni", folder, *paths, "--preset", "fast", *more, status=status)

    return command


def test_the_files_hold_what_the_library_gives(omni, tmp_path, fast, room):
    assert "Wrote 3 frames" in omni()
    result, out = fast(room.images), tmp_path / "out"
    np.testing.assert_array_equal(np.load(out / "range/10.npy"), result.range)
    np.testing.assert_array_equal(np.load(out / "confidence/10.npy"), result.confidence)
    np.testing.assert_array_equal(read_image(out / "panorama/10.png"), result.panorama)
    assert read_image(out / "preview/10.png").shape == (160, 320, 3)
    assert f"element vertex {np.isfinite(result.range).sum()}\n".encode() in (out / "cloud/10.ply").read_bytes()
    assert [row["name"] for row in json.loads((out / "summary.json").read_text())["frames"]] == ["8", "9", "10"]


def test_missing_and_unreadable_images_are_named_and_the_rest_is_processed(omni, folder, tmp_path, fast, room):
    (folder / "cam0/8.png").unlink()
    (folder / "cam2/9.png").write_bytes((folder / "cam2/9.png").read_bytes()[:5000])
    error = omni("--only", "range", status=2)
    assert "frame 8 (cam0 has no image)" in error
    assert "cam2/9.png" in error
    np.testing.assert_array_equal(np.load(tmp_path / "out/range/8.npy"), fast([None, *room.images[1:]]).range)
    np.testing.assert_array_equal(np.load(tmp_path / "out/range/10.npy"), fast(room.images).range)
    assert not (tmp_path / "out/cloud").exists()


def test_a_black_camera_is_named(omni, folder):
    write_image(folder / "cam1/9.png", np.zeros((400, 400), np.uint8))
    assert "frame 9 (cam1)" in omni()


def test_images_of_another_size_are_refused_before_any_work(omni, folder, tmp_path):
    for path in folder.glob("cam1/*.png"):
        write_image(path, read_image(path)[:300])
    assert "cam1 is 400x300 but the calibration says 400x400" in omni(status=2)
    assert not (tmp_path / "out").exists()


def test_too_few_cameras_are_refused(omni, folder):
    shutil.rmtree(folder / "cam3")
    assert "cam3" in omni(status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--calibration", "absent.yaml"), "absent.yaml"),
        (("--min-range", "0.01"), "can measure only from"),
        (("--min-range", "near"), "--min-range"),
        (("--out", "/dev/null/out"), "/dev/null/out"),
        (("--weights", __file__), "safetensors"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(omni, arguments, cause):
    assert cause in omni(*arguments, status=2)


@pytest.mark.parametrize(
    ("rig", "calibration", "frames"),
    [
        ("omnimvs_itbt", "config.yaml", ["00001", "00002", "00003"]),
        ("omnimvs_sunny", "config.yaml", ["0001"]),
        ("kaist_sphere", "calibration.json", ["0"]),
    ],
)
def test_real_rigs_run_from_their_original_files(run, real_data, tmp_path, rig, calibration, frames):
    folder = real_data / "omni" / rig
    run("omni", folder, "--calibration", folder / calibration, "--out", tmp_path)
    assert sorted(path.stem for path in (tmp_path / "range").iterdir()) == frames
    assert np.isfinite(np.load(tmp_path / "range" / f"{frames[0]}.npy")[120:240]).mean() > 0.85
