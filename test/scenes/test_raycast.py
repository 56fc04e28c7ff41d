import numpy as np
import pytest

from geo_perception.geometry import ErpGrid
from geo_perception.scenes import KINDS, Scene, demo_rig, render_rig, scene_for
from geo_perception.scenes.layout import BOX, CYLINDER, ELLIPSOID
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.stage import Dice, Stage

RAYS = ErpGrid(96, 192).rays


def lone(kind, centre, half):
    around = scene_for(demo_rig(), 0)
    stage = Stage(Dice(0), len(around.atlas), 0)
    stage.add(centre, half, stage.material(), kind)
    return Scene(stage.primitives(), around.world, around.atlas)


def test_range_to_a_sphere_is_the_closed_form():
    centre, origin = np.array([2, 1, 0.5]), np.array([0.2, -0.1, 0])
    ahead = RAYS @ (centre - origin)
    square = ahead**2 - np.sum((centre - origin) ** 2) + 1
    hit = (ahead > 0) & (square > 0)
    range_m = cast(lone(ELLIPSOID, centre, (1, 1, 1)), origin, RAYS)[1]
    assert np.array_equal(np.isfinite(range_m), hit)
    np.testing.assert_allclose(range_m[hit], ahead[hit] - np.sqrt(square[hit]), rtol=1e-3)


@pytest.mark.parametrize("kind", [BOX, CYLINDER])
def test_range_to_a_floor_is_its_depth_over_the_sine(kind):
    range_m = cast(lone(kind, (0, 0, -2), (50, 50, 0.5)), np.zeros(3), RAYS)[1]
    np.testing.assert_allclose(range_m[52:], -1.5 / RAYS[52:, :, 2], rtol=1e-4)
    assert np.isposinf(range_m[:48]).all()


def test_a_ray_outside_the_lens_is_black_and_has_no_range():
    rays = RAYS.copy()
    rays[:, :50] = np.nan
    light, range_m = cast(scene_for(demo_rig(), 0), np.zeros(3), rays)
    assert not light[:, :50].any()
    assert np.isnan(range_m[:, :50]).all()
    assert (light[:, 50:] > 0).any(2).mean() > 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_scenes_leave_the_rig_clear(kind):
    for seed in range(5):
        assert cast(scene_for(demo_rig(), seed, kind), np.zeros(3), RAYS, shaded=False)[1].min() >= 0.5


def test_a_seed_gives_the_same_frame_and_another_seed_another():
    first, again, other = (render_rig(demo_rig(64), seed, 32) for seed in (1, 1, 2))
    assert np.array_equal(first.images, again.images)
    assert not np.array_equal(first.range, other.range)
