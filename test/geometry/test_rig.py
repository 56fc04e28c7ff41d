import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import (
    LINK_FROM_OPTICAL,
    Camera,
    KannalaBrandt,
    Rig,
    invert,
    pose_from_quaternion,
    pose_from_rpy,
    quaternion_of,
)


def ring(count=4, radius=0.2, fov_deg=200):
    """Cameras that face outwards, a metre above the body's origin."""
    lens, yaws = KannalaBrandt(100, 100, 199.5, 199.5), np.arange(count) * 2 * np.pi / count
    cameras = [Camera(f"cam{i}", lens, 400, 400, max_angle=np.radians(fov_deg / 2)) for i in range(count)]
    poses = [pose_from_rpy([radius * np.cos(yaw), radius * np.sin(yaw), 1], [0, 0, yaw]) for yaw in yaws]
    return cameras, np.array(poses) @ LINK_FROM_OPTICAL


def test_rpy_rolls_first_and_yaws_last_about_fixed_axes():
    pose = pose_from_rpy([1, 2, 3], [np.pi / 2, 0, np.pi / 2])
    np.testing.assert_allclose(pose[:3], [[0, 0, 1, 1], [1, 0, 0, 2], [0, 1, 0, 3]], atol=1e-12)
    np.testing.assert_allclose(np.abs(quaternion_of(pose)), 0.5)
    np.testing.assert_allclose(pose_from_quaternion([1, 2, 3], [2, 2, 2, 2]), pose, atol=1e-12)
    np.testing.assert_allclose(invert(pose), np.linalg.inv(pose), atol=1e-12)


def test_a_body_frame_keeps_its_axes_and_the_origin_moves_to_the_centre(caplog):
    cameras, poses = ring()
    with caplog.at_level("INFO"):
        rig = Rig.from_poses(cameras, poses, body_frame=True)
    np.testing.assert_allclose(rig.centres, [[0.2, 0, 0], [0, 0.2, 0], [-0.2, 0, 0], [0, -0.2, 0]], atol=1e-12)
    np.testing.assert_allclose(rig.body_from_rig @ rig.rig_from_camera, poses, atol=1e-12)
    assert rig.radius_m == pytest.approx(0.2)
    assert "cam0-cam2 0.400" in caplog.text


def test_without_a_body_frame_camera_0_gives_the_axes_until_the_mounting_is_known():
    cameras, poses = ring()
    tilted = pose_from_rpy([3, 2, 1], [0.3, -1, 2]) @ poses
    rig = Rig.from_poses(cameras, tilted, body_frame=False)
    assert rig.body_from_rig is None
    np.testing.assert_allclose(rig.rig_from_camera[0, :3], [[0, 0, 1, 0.2], [-1, 0, 0, 0], [0, -1, 0, 0]], atol=1e-12)
    mounted = rig.mounted(tilted[0])
    np.testing.assert_allclose(mounted.body_from_rig[:3, :3], np.eye(3))
    np.testing.assert_allclose(mounted.body_from_rig @ mounted.rig_from_camera, tilted, atol=1e-12)


@pytest.mark.parametrize(("count", "radius"), [(2, 0.025), (8, 2.5)])
def test_drones_and_cars_are_plausible(count, radius):
    assert Rig.from_poses(*ring(count, radius), body_frame=True).radius_m == pytest.approx(radius)


def test_rounded_rotations_are_made_exact():
    cameras, poses = ring(8)
    rotation = Rig.from_poses(cameras, poses.round(2), body_frame=True).rig_from_camera[1, :3, :3]
    np.testing.assert_allclose(rotation, poses[1, :3, :3], atol=1e-12)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": 1}, "2 to 8 cameras"),
        ({"count": 9}, "2 to 8 cameras"),
        ({"radius": 0}, "no baseline"),
        ({"radius": 25}, r"millimetres \(0.05 m\)"),
        ({"radius": 2000}, r"in millimetres \(4 m\):"),
        ({"radius": 5}, r"in centimetres \(0.1 m\):"),
        ({"fov_deg": 80}, "no overlap"),
    ],
)
def test_an_unusable_rig_is_refused_with_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        Rig.from_poses(*ring(**options), body_frame=True)


def test_overlap_counts_only_between_cameras_that_are_apart():
    cameras, poses = ring(fov_deg=80)
    with pytest.raises(InputError, match="no overlap"):
        Rig.from_poses(cameras, poses[[0, 0, 2, 2]], body_frame=True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda pose: pose * np.nan, "not finite"),
        (lambda pose: pose.T, "transposed"),
        (lambda pose: pose * [2, 2, 2, 1], "not rigid"),
        (lambda pose: pose * [-1, 1, 1, 1], "not rigid"),
    ],
)
def test_a_pose_must_be_rigid(spoil, cause):
    cameras, poses = ring()
    poses[1] = spoil(poses[1])
    with pytest.raises(InputError, match=f"cam1.*{cause}"):
        Rig.from_poses(cameras, poses, body_frame=False)
