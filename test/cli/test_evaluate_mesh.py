import json
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import savemat
from shapes import balls, photograph_balls, save, sheet, transformed

from geo_perception.geometry import pose_from_rpy


def imports(*arguments):
    line = [sys.executable, "-X", "importtime", "-m", "geo_perception.cli", "evaluate", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    return {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["mesh", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    assert not imports(*arguments) & {"numpy", "torch"}


def test_the_figures_and_an_offline_report_are_written_without_torch(tmp_path):
    result, truth = save(tmp_path / "<b>{{ 1 }}.obj", sheet(0.5, 0.03)), save(tmp_path / "truth.stl", sheet())
    savemat(tmp_path / "plane.mat", {"P": [[-1], [0], [0], [0.5]]})
    flags = "--threshold", 0.05, "--dtu-plane", tmp_path / "plane.mat", "--out", tmp_path
    assert "torch" not in imports("mesh", result, truth, *flags)
    metrics, report = json.loads((tmp_path / "metrics.json").read_text()), (tmp_path / "report.html").read_text()
    figures = [metrics[name] for name in ("accuracy", "completeness", "chamfer", "f_score")]
    assert figures == pytest.approx([0.03, 0.54, 0.03, 2 * 0.54 / 1.54], rel=0.01)
    assert "&lt;b&gt;{{ 1 }}.obj" in report
    assert re.findall(r'(?:src|href)="(.{14})', report) == ["data:image/png"] * 7


def test_a_transform_and_images_align_the_result(run, tmp_path):
    matrix = pose_from_rpy((5, 0, 0), (0, 1, 0)) @ np.diag([100, 100, 100, 1])
    files = save(tmp_path / "result.ply", balls()), save(tmp_path / "truth.ply", transformed(balls(), matrix))
    assert "in m and the truth in cm" in run("evaluate", "mesh", *files, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
    np.savetxt(tmp_path / "start.txt", pose_from_rpy((3, 2, 1), (0, 0, 0.05)) @ matrix)
    flags = "--transform", tmp_path / "start.txt", "--align", "photo", "--images", photograph_balls(tmp_path)
    run("evaluate", "mesh", *files, *flags, "--samples", 5000, "--out", tmp_path / "out")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["accuracy"] < 0.2
    assert metrics["alignment"]["rotation_deg"] == pytest.approx(np.degrees(0.05), abs=0.1)
    assert "reprojection error" in (tmp_path / "out/report.html").read_text()
