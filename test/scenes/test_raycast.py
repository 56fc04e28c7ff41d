import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.scenes import KINDS, Scene, demo_rig, render_rig, scene_for
from geo_perception.scenes.job import CASTERS, new_job
from geo_perception.scenes.layout import BOX, CYLINDER, ELLIPSOID
from geo_perception.scenes.passes import find_hits, gather_light, list_visible
from geo_perception.scenes.raycast import cast, survey
from geo_perception.scenes.stage import Dice, Stage, rotation

RAYS = ErpGrid(96, 192).rays


def lone(kind, centre, half, angles=(0, 0, 0)):
    around = scene_for(demo_rig(), 0)
    stage = Stage(Dice(0), len(around.atlas), 0)
    stage.add(centre, half, stage.material(), kind, angles)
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


@pytest.mark.parametrize("kind", [BOX, CYLINDER, ELLIPSOID])
def test_normals_are_the_gradient_of_the_shape(kind):
    centre, half, angles = np.array([2, 0.5, -0.3]), np.array([0.5, 0.9, 0.7]), (0.7, 0.9, -0.3)
    hits, turn = survey(lone(kind, centre, half, angles), np.zeros(3), RAYS), np.reshape(rotation(*angles), (3, 3))
    hit = np.isfinite(hits.range)

    def level(points):
        x, y, z = np.abs((points - centre) @ turn.T / half).T
        return {BOX: np.max([x, y, z], 0), CYLINDER: np.maximum(np.hypot(x, y), z)}.get(
            kind, np.sqrt(x**2 + y**2 + z**2)
        )

    points = RAYS[hit] * hits.range[hit, None]
    gradient = np.stack([level(points + step) - level(points - step) for step in 1e-7 * np.eye(3)], -1)
    np.testing.assert_allclose(level(points), 1, atol=1e-4)
    np.testing.assert_allclose(hits.normals[hit], gradient / np.linalg.norm(gradient, axis=1)[:, None], atol=1e-3)
    assert hit.sum() > 300
    assert np.array_equal(hits.primitive, hit - 1)
    assert np.isnan(hits.normals[~hit]).all()


@pytest.mark.parametrize("kind", KINDS)
def test_culling_changes_no_pixel(kind):
    scene, rays = scene_for(demo_rig(), 7, kind), RAYS[25:76, 3:].copy()
    rays[20:30, 41:60] = np.nan
    job = new_job(scene, (0.1, 0.2, 0), rays, shaded=True, normals=False)
    for tile in np.ndindex(job.visible.shape[:2]):
        list_visible(job, *tile)
    everything = [*range(len(scene.primitives)), *[-1] * CASTERS]
    job.visible[:] = everything[: len(scene.primitives) + 1]
    job.casters[:] = job.mirrored[:] = [*everything[:CASTERS], -1]
    for pixel in np.ndindex(rays.shape[:2]):
        find_hits(job, *pixel)
        gather_light(job, *pixel)
    light, range_m = cast(scene, (0.1, 0.2, 0), rays)
    np.testing.assert_allclose(range_m, job.range, rtol=1e-4)
    assert np.isclose(light, job.light, rtol=0.01, atol=1e-4).mean() > 0.9997  # rounding can tip a grazing ray


def test_bad_rays_origins_and_kinds_are_refused():
    with pytest.raises(InputError, match=r"expected \(height, width, 3\)"):
        cast(scene_for(demo_rig(), 0), np.zeros(3), RAYS[0])
    with pytest.raises(InputError, match="three finite numbers"):
        cast(scene_for(demo_rig(), 0), (0, np.nan, 0), RAYS)
    with pytest.raises(InputError, match="choose one of room"):
        scene_for(demo_rig(), 0, "kitchen")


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
