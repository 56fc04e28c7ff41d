"""The check on rendered frames, whose true rotations and arrangement are known."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from geo_perception.errors import InputError
from geo_perception.geometry import LINK_FROM_OPTICAL, Rig, pose_from_rpy
from geo_perception.omni.check import Verdict, check_rig
from geo_perception.omni.check.checking import check_features, find_features
from geo_perception.omni.check.epipolar import median_error, misses_of_rays
from geo_perception.omni.check.features import NO_FEATURES, Detector
from geo_perception.omni.check.matching import verified_matches
from geo_perception.omni.check.refinement import turn_angles, turned, turns_between
from geo_perception.scenes import render_rig


@pytest.fixture(scope="module")
def features(ring, room):
    return find_features(ring, [room.images])[0]


@pytest.fixture(scope="module")
def with_image(ring, features):
    """The check, with another image in camera 2's place."""
    detect = Detector(ring.cameras[2])
    return lambda image: check_features(ring, [[*features[:2], detect(np.ascontiguousarray(image)), features[3]]])


@pytest.fixture(scope="module")
def stereo(ring):
    poses = [pose_from_rpy((0, y, 0), (0, 0, 0)) @ LINK_FROM_OPTICAL for y in (0.1, -0.1)]
    rig = Rig.from_poses(ring.cameras[:2], poses, body_frame=False)
    return rig, find_features(rig, [render_rig(rig, 1, 8).images])[0]


def knocked(rig, degrees):
    axes = np.random.default_rng(0).normal(size=(len(rig.cameras), 3))
    turns = axes / np.linalg.norm(axes, axis=1, keepdims=True) * np.radians(degrees)[:, None]
    return replace(rig, rig_from_camera=turned(rig.rig_from_camera, turns))


def found(check):
    return [(finding.verdict, finding.cameras) for finding in check.findings]


def test_the_error_is_the_angle_from_the_epipolar_plane_and_parallax_tells_front_from_behind():
    baseline, ahead = np.array([0, 0.2, 0]), np.array([1.0, 0, 0])
    lifted, inward = Rotation.from_rotvec([(0, 0.01, 0), (0, 0, -0.05)]).apply(ahead)
    assert abs(misses_of_rays(ahead, lifted, baseline).across) == pytest.approx(0.01)
    assert misses_of_rays(ahead, inward, baseline).parallax == pytest.approx(0.05)
    assert not misses_of_rays(ahead, inward, -baseline).within(0.01)


def test_a_true_calibration_is_neither_accused_nor_changed(ring, features):
    check = check_features(ring, [features])
    assert (check.verdict, check.refined) == (Verdict.FITS, ring)
    assert np.degrees(check.error) < 0.1


def test_a_degree_on_each_camera_is_undone(ring, features):
    check = check_features(knocked(ring, [1] * 4), [features])
    poses, others = (
        check.refined.rig_from_camera,
        verified_matches(find_features(ring, [render_rig(ring, 1, 8).images])),
    )
    assert check.verdict is Verdict.TURNED
    assert np.degrees(median_error(poses, others)) < 0.15 < np.degrees(median_error(check.rig.rig_from_camera, others))
    assert np.degrees(turn_angles(ring.rig_from_camera, poses)).max() < 0.15
    assert np.degrees(np.linalg.norm(turns_between(ring.rig_from_camera, poses), axis=1)).max() < 0.4
    np.testing.assert_array_equal(check.refined.centres, ring.centres)


@pytest.mark.parametrize(("degrees", "verdict"), [(1, Verdict.TURNED), (30, Verdict.FOREIGN)])
def test_one_knocked_camera_is_named_alone(ring, features, degrees, verdict):
    assert found(check_features(knocked(ring, [0, degrees, 0, 0]), [features])) == [(verdict, ("cam1",))]


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ((0, 2, 1, 3), ["cam1 and cam2 are swapped; exchange"]),
        ((2, 1, 0, 3), ["cam0 and cam2 are swapped", "or else", "cam1 and cam3 are swapped"]),  # a symmetric rig
    ],
)
def test_swapped_cameras_are_named(ring, features, order, words):
    check = check_features(ring, [[features[k] for k in order]])
    assert (check.verdict, check.refined) == (Verdict.SWAPPED, None)
    assert all(word in check.findings[0].message for word in words)


def test_a_swapped_stereo_pair_shows_though_its_epipolar_error_is_small(stereo):
    rig, features = stereo
    check = check_features(rig, [features[::-1]])
    assert found(check) == [(Verdict.SWAPPED, ("cam0", "cam1"))]
    assert np.degrees(check.error) < 0.1


def test_the_turn_about_a_stereo_pairs_baseline_is_left_alone(stereo):
    rig, features = stereo
    given = turned(rig.rig_from_camera, np.radians([(0, 2, 0.5), (0, 2, -0.5)]))
    poses = check_features(replace(rig, rig_from_camera=given), [features]).refined.rig_from_camera
    np.testing.assert_allclose(np.degrees(turns_between(rig.rig_from_camera, poses)), [(0, 2, 0)] * 2, atol=0.2)


def test_an_upside_down_camera_is_named(with_image, room):
    assert found(with_image(room.images[2][::-1, ::-1])) == [(Verdict.UPSIDE_DOWN, ("cam2",))]


def test_another_scene_or_another_lens_does_not_belong(with_image, ring, room):
    zoomed = cv2.resize(room.images[2][25:-25, 25:-25], room.images[2].shape[1::-1])
    for image in render_rig(ring, 2, 8).images[2], zoomed:
        assert found(with_image(image)) == [(Verdict.FOREIGN, ("cam2",))]


def test_a_black_or_blurred_camera_is_not_accused(with_image, room):
    grain = np.random.default_rng(0).normal(0, 4, room.images[2].shape)
    blurred = (cv2.GaussianBlur(room.images[2], (0, 0), 6) + grain).clip(0, 255).astype(np.uint8)
    for image in np.zeros_like(blurred), blurred:
        check = with_image(image)
        assert found(check) == [(Verdict.CANT_TELL, ("cam2",))]
        assert check.refined is check.rig


def test_with_no_features_nothing_is_claimed(ring):
    check = check_features(ring, [[NO_FEATURES] * 4])
    assert (check.verdict, check.refined, check.error) == (Verdict.CANT_TELL, None, None)


def test_a_rig_that_stands_still_gains_no_matches(stereo):
    assert len(verified_matches([stereo[1]] * 3)) == len(verified_matches([stereo[1]]))


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([], "no frames"),
        ([[None]], "1 images but the rig has 4"),
        ([[np.zeros((90, 160), np.uint8)] * 4], "160x90"),
        ([[np.zeros((400, 400), np.float32)] * 4], "expected 8-bit"),
    ],
)
def test_bad_frames_are_refused(ring, frames, cause):
    with pytest.raises(InputError, match=cause):
        check_rig(ring, frames)


def test_it_needs_no_torch():
    code = "import sys, geo_perception.cli.check_rig; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
