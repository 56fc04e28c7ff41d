"""`geo-perception check-rig` as a user runs it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from geo_perception.io import load_rig, save_rig
from geo_perception.io.images import read_image, write_image
from geo_perception.omni.check.refinement import turn_angles, turned


@pytest.fixture
def check(run, ring, tmp_path):
    """Run on these frames, and give what it said and its figures."""

    def command(frames, *flags, rig=ring, status=0):
        save_rig(rig, tmp_path / "rig.yaml")
        for number, images in enumerate(frames):
            for camera, image in zip(rig.cameras, images, strict=True):
                write_image(tmp_path / "in" / camera.name / f"{number}.png", image)
        paths = tmp_path / "in", "--calibration", tmp_path / "rig.yaml", "--out", tmp_path / "out"
        said = run("check-rig", *paths, *flags, status=status)
        for name in "coverage", "overlap", "epipolar":
            assert read_image(tmp_path / "out" / f"{name}.png").any()
        return said, json.loads((tmp_path / "out" / "check.json").read_text())

    return command


def test_a_turned_camera_is_refined_into_a_rig_file_that_keeps_the_masks(check, ring, room, tmp_path):
    mask = np.full(room.images[0].shape[:2], 255, np.uint8)
    mask[-40:] = 0
    write_image(tmp_path / "masks" / "cam3.png", mask)
    poses = turned(ring.rig_from_camera, np.radians([(0, 0, 0), (0.6, 0.6, 0.6), (0, 0, 0), (0, 0, 0)]))
    flags = "--masks", tmp_path / "masks", "--frames", 1
    said, figures = check([room.images] * 3, *flags, rig=replace(ring, rig_from_camera=poses))
    assert "cam1 by 1.0°" in said
    assert (figures["verdict"], figures["frames"]) == ("turned", ["1"])
    assert figures["pairs"][0]["refined_error_deg"] < 0.15 < figures["pairs"][0]["error_deg"]
    assert figures["cameras"][0]["coverage"] == pytest.approx((1 - np.cos(np.radians(110))) / 2, abs=0.03)
    refined = load_rig(tmp_path / "out" / "refined_rig.yaml")
    np.testing.assert_array_equal(refined.cameras[3].mask, mask > 0)
    assert np.degrees(turn_angles(ring.rig_from_camera, refined.rig_from_camera)).max() < 0.15


def test_swapped_cameras_exit_2_and_leave_no_calibration(check, ring, room, tmp_path):
    save_rig(ring, tmp_path / "out" / "refined_rig.yaml")
    said, figures = check([[room.images[k] for k in (1, 0, 2, 3)]], status=2)
    assert "cam0 and cam1 are swapped" in said
    assert figures["findings"][0]["cameras"] == ["cam0", "cam1"]
    assert not (tmp_path / "out" / "refined_rig.yaml").exists()


def test_blank_images_cant_tell_but_show_the_coverage(check, room):
    said, figures = check([[np.full_like(image, 128) for image in room.images]], status=2)
    assert "can't tell" in said
    assert (figures["verdict"], figures["error_deg"]) == ("cant_tell", None)
    assert figures["seen_by_two_or_more"] > 0.99


def test_it_does_not_replace_the_calibration_that_it_checks(run, ring, room, tmp_path):
    save_rig(ring, tmp_path / "refined_rig.yaml")
    for camera, image in zip(ring.cameras, room.images, strict=True):
        write_image(tmp_path / camera.name / "0.png", image)
    said = run("check-rig", tmp_path, "--calibration", tmp_path / "refined_rig.yaml", "--out", tmp_path, status=2)
    assert "choose another --out" in said
