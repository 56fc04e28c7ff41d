from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from two_views import CAMERA, pair

from geo_perception.robust import find_essential, find_fundamental, find_homography

every_kind = pytest.mark.parametrize(
    "find", [find_homography, find_fundamental, partial(find_essential, K1=CAMERA)], ids=list("HFE")
)


def assert_no_model(fit, count, status):
    assert (fit.model, fit.R, fit.t, fit.status) == (None, None, None, status)
    assert fit.inliers.dtype == bool
    assert fit.inliers.tolist() == [False] * count


@every_kind
@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_points(find, count):
    p = pair(0)
    assert_no_model(find(p.x1[:count].tolist(), p.x2[:count].tolist()), count, "too_few_points")


@every_kind
def test_identical_points(find):
    same, spread = np.full((50, 2), 7.0), pair(0).x1[:50]
    for x1, x2 in ((same, same), (spread, same), (same, spread), (spread[np.arange(50) % 3],) * 2):
        assert_no_model(find(x1, x2), 50, "identical_points")


@every_kind
@pytest.mark.parametrize(("count", "noise", "outliers"), [(8, 0, 0), (100, 0, 0), (100, 0.3, 0), (100, 0.3, 20)])
def test_collinear_points(find, count, noise, outliers):
    for seed in range(5):
        rng, stray = np.random.default_rng(seed), pair(seed, 0, outliers)
        along = rng.uniform(0, 1000, (count, 1))
        x1, x2 = along * (1, 0.5) + 20, along * (0.9, -0.3) + (40, 400) + rng.normal(0, noise, (count, 2))
        fit = find(np.vstack([x1, stray.x1]), np.vstack([x2, stray.x2]))
        assert_no_model(fit, count + outliers, "collinear_points")


@every_kind
@pytest.mark.parametrize("count", [12, 30, 200, 2000])
def test_pure_noise(find, count):
    for seed in range(5):
        p = pair(seed, 0, count)
        assert_no_model(find(p.x1, p.x2), count, "no_consensus")


@every_kind
def test_clustered_noise(find):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x1, x2 = (rng.uniform(0, 1000, (5, 2))[rng.integers(0, 5, 400)] + rng.normal(0, 25, (400, 2)) for _ in "12")
        assert find(x1, x2).model is None


@pytest.mark.parametrize(("noise", "outliers"), [(0, 0), (0.3, 0), (0.3, 200), (0.7, 100)])
def test_a_planar_scene_is_named_for_f(noise, outliers):
    for seed in range(10):
        p = pair(seed, 200, outliers, noise, planar=1)
        fit = find_fundamental(p.x1, p.x2)
        assert fit.status == "planar_scene"
        assert fit.inliers[p.true].mean() > 0.85


@pytest.mark.parametrize(("noise", "outliers"), [(0, 0), (0, 100), (0.3, 0), (0.3, 200), (0.7, 100)])
def test_pure_rotation_is_named_and_invents_no_translation(noise, outliers):
    for seed in range(10):
        p = pair(seed, 200, outliers, noise, baseline=0)
        fit = find_essential(p.x1, p.x2, CAMERA)
        assert fit.status == "pure_rotation"
        assert not fit.t.any()
        assert np.degrees(Rotation.from_matrix(fit.R.T @ p.R).magnitude()) < 0.05
        np.testing.assert_allclose(np.linalg.svd(fit.model)[1], (1, 1, 0), atol=1e-9)


def test_a_camera_that_stands_still_is_a_pure_rotation():
    x = pair(0).x1
    fit = find_essential(x, x, CAMERA)
    assert fit.status == "pure_rotation"
    np.testing.assert_allclose(fit.R, np.eye(3), atol=1e-6)
    assert find_fundamental(x, x).status == "planar_scene"


@every_kind
def test_absurd_input_gives_a_supported_model_or_none(find):
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape, scale = (rng.choice([4, 6, 8, 12, 40]), 2), 10.0 ** rng.choice([-8, 0, 3, 6, 11])
        x1, other = (scale * draw(size=shape) for draw in rng.choice([rng.random, rng.standard_cauchy, rng.poisson], 2))
        x2 = (other, x1, x1 + scale / 100, -x1)[rng.integers(4)]
        fit = find(x1, x2, threshold=10.0 ** rng.choice([-9, 0, 4]))
        assert fit.model is None or (np.isfinite(fit.model).all() and fit.inliers.sum() >= 4)
