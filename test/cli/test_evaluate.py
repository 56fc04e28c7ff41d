import json

import numpy as np
import pytest
from omnimvs_layout import write_dataset
from PIL import Image

from geo_perception.scenes import demo_rig, scene_for


def test_a_rendered_test_split_scores_well_and_counts_every_pixel(run, tmp_path):
    room = scene_for(demo_rig(), 0)
    folder = write_dataset(tmp_path / "omnihouse", {2049: room, 2050: room}, size=256, width=640)
    for camera in ("cam2", "cam3"):  # which leaves much of the second frame unknown
        Image.new("L", (256, 256)).save(folder / camera / "2050.png")
    printed = run("evaluate", "omni", folder, "--preset", "fast", "--out", tmp_path / "out")

    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    clear, half_blind = metrics["per_frame"]["2049"], metrics["per_frame"]["2050"]
    assert "omnihouse, 2 of 512 test frames" in printed
    assert clear["MAE"] < 2
    assert clear[">1"] > clear[">3"] > clear[">5"]
    assert metrics["papers"]["RMS"] == pytest.approx((clear["RMS"] + half_blind["RMS"]) / 2)
    assert metrics["answered"]["points"] == 2 * 160 * 640
    assert 0.5 < metrics["coverage"] < 0.9
    assert metrics["papers"]["MAE"] > 1.5 * metrics["answered"]["index_mae"]


def test_thumbnails_are_refused_before_anything_runs(run, tmp_path):
    folder = write_dataset(tmp_path / "sunset", {701: scene_for(demo_rig(), 0)})
    Image.fromarray(np.zeros((40, 80, 3), np.uint8)).save(folder / "omnidepth_gt_160" / "00701.tiff")
    assert "thumbnail" in run("evaluate", "omni", folder, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
