import cv2
import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.evaluation.range_metrics import relative_error, score_range
from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, Rig, pose_from_rpy
from geo_perception.omni import OmniDepth
from geo_perception.omni.estimator import suited_min_range_m
from geo_perception.scenes import demo_rig, render_rig


def change(result, other):
    return np.nanmedian(relative_error(result.range, other.range))


def test_range_matches_the_rendered_room(fast, room):
    result = fast(room.images)
    score = score_range(result.range, room.range, fast.min_range_m)
    assert (result.range.dtype, result.range.shape, result.blind) == (np.float32, (160, 320), ())
    assert score.coverage > 0.93
    assert score.median_rel < 0.04


def test_confidence_is_about_the_share_that_is_right(fast, ring):
    frames = [render_rig(ring, seed, 160) for seed in range(4)]
    results = [fast(frame.images) for frame in frames]
    confidence = np.stack([result.confidence for result in results])
    got, want = (fast.min_range_m / np.stack([x.range for x in xs]) + 0.1 for xs in (results, frames))
    right = np.abs(np.log(got / want)) < 0.1
    for low, high in ((0.2, 0.6), (0.6, 0.9), (0.9, 1)):
        chosen = (confidence > low) & (confidence <= high)
        assert right[chosen].mean() == pytest.approx(confidence[chosen].mean(), abs=0.15)
    assert all((result.confidence[np.isnan(result.range)] == 0).all() for result in results)


def test_the_panorama_has_the_colours_that_the_front_camera_sees_ahead(fast, room):
    ahead = fast(room.images).panorama[74:86, 154:166].mean((0, 1))
    np.testing.assert_allclose(ahead, room.images[0][188:212, 188:212].mean((0, 1)), atol=12)


def test_camera_order_does_not_matter(fast, ring, room):
    order = [2, 0, 3, 1]
    shuffled = Rig(tuple(ring.cameras[k] for k in order), ring.rig_from_camera[order])
    assert change(OmniDepth(shuffled, preset="fast")([room.images[k] for k in order]), fast(room.images)) < 0.003


def test_a_result_survives_the_next_call(fast, room):
    first = fast(room.images)
    kept = first.range.copy()
    fast([None] * 4)
    np.testing.assert_array_equal(first.range, kept)
    np.testing.assert_array_equal(fast(room.images).range, kept)


@pytest.mark.parametrize(
    "variant",
    [
        lambda image: cv2.resize(image, (1403, 1403), interpolation=cv2.INTER_CUBIC),
        lambda image: cv2.resize(image, (300, 300), interpolation=cv2.INTER_AREA),
        lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
        lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2RGBA),
        lambda image: image.astype(np.uint16) * 257,
        np.asfortranarray,
    ],
    ids=["larger", "smaller", "grey", "alpha", "16-bit", "strided"],
)
def test_other_forms_of_the_images_give_the_same_range(fast, room, variant):
    assert change(fast([variant(image) for image in room.images]), fast(room.images)) < 0.02


@pytest.mark.parametrize("cameras", [3, 6, 8])
def test_rings_of_other_sizes_need_no_retraining(cameras):
    rig = demo_rig(300, cameras)
    frame, estimator = render_rig(rig, 0, 160), OmniDepth(rig, preset="fast", backend="torch")
    score = score_range(estimator(frame.images).range, frame.range, estimator.min_range_m)
    assert score.coverage > 0.7
    assert score.median_rel < 0.06


def test_a_stereo_pair_knows_what_is_ahead_and_nothing_behind_or_along_its_baseline(ring):
    poses = [pose_from_rpy((0, y, 0), (0, 0, 0)) @ LINK_FROM_OPTICAL for y in (0.12, -0.12)]
    rig = Rig.from_poses(ring.cameras[:2], poses, body_frame=False)
    frame = render_rig(rig, 0, 160)
    range_m = OmniDepth(rig, preset="fast", backend="torch")(frame.images).range
    assert np.nanmedian(relative_error(range_m, frame.range)[40:120, 120:200]) < 0.06
    assert np.isnan(range_m[40:120, :30]).all()
    assert np.isnan(range_m[79:81, [79, 80, 239, 240]]).all()


def test_the_black_beyond_an_uncalibrated_image_circle_is_not_matched(fast, ring, room):
    unbounded = Rig(tuple(Camera(c.name, c.lens, c.width, c.height) for c in ring.cameras), ring.rig_from_camera)
    result = OmniDepth(unbounded, preset="fast")(room.images)
    assert score_range(result.range, room.range, fast.min_range_m).median_rel < 0.04
    assert change(result, fast(room.images)) < 0.01


@pytest.mark.parametrize(("radius_m", "nearest_m"), [(0.02, 0.2), (0.05, 0.3), (0.2, 0.48), (1.0, 2.4)])
def test_the_nearest_range_suits_the_size_of_the_rig(radius_m, nearest_m):
    assert suited_min_range_m(demo_rig(radius_m=radius_m)) == pytest.approx(nearest_m)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda images: images[:3], "3 images but the rig has 4"),
        (lambda images: [*images[:3], images[3][:300]], "cam3 is 400x300 but the calibration says 400x400"),
        (lambda images: [image / 255 for image in images], "cam0 is float64"),
        (lambda images: [image[::20, ::20] for image in images], "at least 32 pixels"),
        (lambda images: ["a.png"] * 4, "expected a NumPy array"),
    ],
)
def test_images_that_do_not_fit_are_refused(fast, room, spoil, message):
    with pytest.raises(InputError, match=message):
        fast(spoil(room.images))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_range_m": 0.1}, r"only from 0\.3[45] m"),
        ({"min_range_m": float("nan")}, "from 0 to 100"),
        ({"preset": "best"}, "quality, fast"),
        ({"weights": "absent.safetensors"}, "not a weights file"),
    ],
)
def test_bad_options_are_refused(ring, options, message):
    with pytest.raises(InputError, match=message):
        OmniDepth(ring, **options)
