"""What the cameras can't measure never comes out as a plausible number."""

from dataclasses import replace

import numpy as np
import pytest

from geo_perception.evaluation.range_metrics import relative_error
from geo_perception.geometry import Rig
from geo_perception.omni import OmniDepth
from geo_perception.scenes import Scene, render_rig, scene_for
from geo_perception.scenes.layout import BOX, CYLINDER, ELLIPSOID
from geo_perception.scenes.stage import Dice, Stage


def noisy(level, sigma):
    return (level + np.random.default_rng(0).normal(0, sigma, (400, 400, 3))).clip(0, 255).astype(np.uint8)


DISTANCE = np.hypot(*(np.indices((400, 400)) - 199.5))[..., None]
BLIND = {
    "missing": None,
    "black": noisy(0, 0),
    "capped at high gain": noisy(20, 10),
    "saturated": noisy(255, 0),
    "under a hand": noisy((DISTANCE < 195) * (140 - 0.4 * DISTANCE) * (1, 0.4, 0.3), 2),
}


@pytest.mark.parametrize("image", BLIND.values(), ids=BLIND)
def test_a_blind_camera_leaves_a_gap_and_the_rest_goes_on(fast, room, image):
    result = fast([image, *room.images[1:]])
    assert result.blind == ("cam0",)
    assert np.isnan(result.range[50:110, 182:200]).all()  # only cam1 looks there
    assert np.nanmedian(relative_error(result.range, room.range)[:, :40]) < 0.05


@pytest.mark.parametrize("alive", [0, 1])
def test_fewer_than_two_cameras_give_no_range_at_all(fast, room, alive):
    result = fast(room.images[:alive] + [None] * (4 - alive))
    assert np.isnan(result.range).all()
    assert not result.confidence.any()


def test_a_dim_scene_is_not_taken_for_a_covered_lens(fast, room):
    assert fast([image // 6 for image in room.images]).blind == ()


def test_a_masked_body_is_unknown(ring, room):
    above = np.arange(400)[:, None].repeat(400, 1) < 280
    rig = replace(ring, cameras=tuple(camera.masked(above) for camera in ring.cameras))
    range_m = OmniDepth(rig, preset="fast")(room.images).range
    assert np.isnan(range_m[140:]).all()
    assert np.isfinite(range_m[:80]).mean() > 0.9


@pytest.fixture(scope="module")
def default(ring):
    return OmniDepth(ring)


def with_intruder(rig: Rig, seed, kind, half, yaw, gap_m):
    scene = scene_for(rig, seed)
    stage = Stage(Dice(seed), len(scene.atlas), 0)
    centre = (gap_m + half[0]) * np.array([np.cos(yaw), np.sin(yaw), 0])
    stage.add(centre, half, stage.material(0, 0.3, 0), kind, (yaw, 0, 0))
    return Scene(np.vstack([stage.primitives(), scene.primitives]), scene.world, scene.atlas)


@pytest.mark.parametrize("yaw", [0, 0.8, 3.1])
@pytest.mark.parametrize(
    ("kind", "half"),
    [(BOX, (0.01, 1, 1)), (ELLIPSOID, (0.15, 0.15, 0.15)), (CYLINDER, (0.06, 0.06, 1))],
    ids=["wall", "ball", "pole"],
)
def test_something_too_close_is_not_reported_as_far(default, ring, kind, half, yaw):
    frame = render_rig(ring, with_intruder(ring, 7, kind, half, yaw, 0.3))
    reported = default(frame.images).range[frame.range < default.min_range_m]
    assert np.isneginf(reported).mean() > 0.2
    assert np.mean(reported > 2 * default.min_range_m) < 0.01


def test_what_is_nearer_than_a_chosen_minimum_is_too_close(ring, room):
    range_m = OmniDepth(ring, preset="fast", min_range_m=1.5)(room.images).range
    assert np.isneginf(range_m[room.range < 1.3]).mean() > 0.85
    assert not (range_m[np.isfinite(range_m)] < 1.5).any()
