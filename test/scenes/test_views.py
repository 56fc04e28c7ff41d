import cv2
import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, KannalaBrandt, Pinhole, pose_from_rpy
from geo_perception.scenes import Scene, render_view, scene_for
from geo_perception.scenes.stage import Dice, Stage

K, DISTORTION = np.array([[50, 0, 31.0], [0, 52, 24.5], [0, 0, 1]]), (-0.2, 0.05, 0.002, -0.001)
PINHOLE = Camera("pinhole", Pinhole(50, 52, 31, 24.5), 64, 48)
DISTORTED = Camera("distorted", Pinhole(50, 52, 31, 24.5, DISTORTION), 64, 48)
FISHEYE = Camera("fisheye", KannalaBrandt(16, 16, 31.5, 31.5), 64, 64, max_angle=np.radians(110))
POSE = pose_from_rpy((0.3, -0.2, 0.1), (0.1, 0.2, 0.4)) @ LINK_FROM_OPTICAL
FLOOR_Z = -1.5


@pytest.fixture(scope="module")
def floor():
    around = scene_for(PINHOLE, 0, "street")
    stage = Stage(Dice(0), len(around.atlas), 0)
    stage.add((0, 0, FLOOR_Z - 0.5), (900, 900, 0.5), stage.material(0))
    return Scene(stage.primitives(), around.world, around.atlas)


def independent_rays(camera):
    pixels = np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), -1).astype(float)
    if camera is FISHEYE:
        x, y = np.moveaxis((pixels - 31.5) / 16, -1, 0)
        angle = np.where(np.hypot(x, y) <= np.radians(110), np.hypot(x, y), np.nan)
        return np.stack([x * np.sin(angle) / angle, y * np.sin(angle) / angle, np.cos(angle)], -1)
    plane = cv2.undistortPoints(pixels.reshape(-1, 1, 2), K, np.array(DISTORTION) * (camera is DISTORTED))
    rays = np.dstack([plane.reshape(pixels.shape), np.ones(pixels.shape[:2])])
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


@pytest.mark.parametrize("camera", [PINHOLE, DISTORTED, FISHEYE], ids=lambda camera: camera.name)
def test_a_floor_has_the_closed_forms_through_any_lens(floor, camera):
    view, rays, up = render_view(floor, camera, POSE), independent_rays(camera), POSE[2, :3]
    ground, sky, outside = rays @ up < -0.1, rays @ up > 0.01, np.isnan(rays[..., 0])
    range_m = (FLOOR_Z - POSE[2, 3]) / (rays[ground] @ up)
    np.testing.assert_allclose(view.range[ground], range_m, rtol=1e-3)
    np.testing.assert_allclose(view.depth[ground], range_m * rays[ground, 2], rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(view.normals[ground], np.tile(up, (ground.sum(), 1)), atol=1e-5)
    assert min(ground.sum(), sky.sum()) > 200
    assert np.isposinf(view.depth[sky]).all()
    assert np.isnan(view.normals[sky | outside]).all()
    assert np.array_equal(np.isnan(view.depth), outside)
    assert np.array_equal(view.image.any(2), ~outside)


def test_the_exposure_can_be_another_views(floor):
    first = render_view(floor, PINHOLE, POSE)
    darker, unclipped = render_view(floor, PINHOLE, POSE, first.gain / 2**2.2), first.image < 255
    assert np.abs(darker.image - first.image / 2)[unclipped].max() <= 1


def test_a_pose_that_is_not_rigid_is_refused(floor):
    with pytest.raises(InputError, match="transposed"):
        render_view(floor, PINHOLE, POSE.T)
