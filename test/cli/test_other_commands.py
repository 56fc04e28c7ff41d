import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

from geo_perception.omni import OmniOptions
from geo_perception.omni.model import EXAMPLE_RANGE, example_input
from geo_perception.runtime.engine import tensorrt_installed


def test_help_lists_the_commands_and_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "geo_perception.cli", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("demo", "omni", "export", "build-engine"))
    assert not any(name in done.stderr for name in ("torch", "numpy"))


def test_the_demo_scores_well_and_leaves_an_input_for_the_omni_command(run, tmp_path):
    run("demo", "--out", tmp_path)
    metrics, report = json.loads((tmp_path / "metrics.json").read_text()), (tmp_path / "report.html").read_text()
    assert metrics["median_rel"] < 0.03
    assert metrics["coverage"] > 0.95
    assert report.count("data:image/png") == 9
    assert f"{100 * metrics['median_rel']:.1f}%" in report
    run("omni", tmp_path / "input", "--calibration", tmp_path / "input/rig.yaml", "--out", tmp_path / "again")
    difference = np.load(tmp_path / "again/range/0.npy") - np.load(tmp_path / "range/0.npy").clip(0, 100)
    assert np.nanmedian(np.abs(difference)) < 0.005


def test_the_exported_file_measures_range_by_itself(run, tmp_path):
    run("export", "--preset", "fast", "--out", tmp_path)
    session = onnxruntime.InferenceSession(tmp_path / "omni_student_4x160_float32.onnx")
    (output,) = session.run(None, example_input(4, OmniOptions("fast").grid))
    assert np.median(output[0]) == pytest.approx(EXAMPLE_RANGE, rel=0.02)


@pytest.mark.skipif(not tensorrt_installed(), reason="TensorRT is not installed")
def test_the_student_builds_into_a_real_engine(run, tmp_path):
    run("build-engine", "--preset", "fast", "--out", tmp_path)
    engine = (tmp_path / "omni_student_4x160.engine").read_bytes()
    assert engine[1:4] == b"trt"
    assert len(engine) > 3e6  # it holds the weights
