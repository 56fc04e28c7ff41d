import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from two_views import CAMERA, Pair, pair, project, sampson

from geo_perception.robust import (
    find_essential,
    find_essential_from_bearings,
    find_fundamental,
    find_homography,
    find_several,
)

SEEDS = range(12)
MIXTURES = [(200, 0, 0), (200, 50, 0.3), (200, 200, 0.3), (150, 600, 0.3), (25, 10, 0.1)]


@pytest.mark.parametrize(("inliers", "outliers", "noise"), MIXTURES)
def test_a_homography_is_recovered(inliers, outliers, noise):
    for seed in SEEDS:
        p = pair(seed, inliers, outliers, noise, planar=1)
        fit = find_homography(p.x1, p.x2)
        assert fit.status == "ok"
        assert p.transfer_error_px(fit.model) < 2 * noise + 1e-6
        assert np.array_equal(fit.inliers, np.linalg.norm(project(fit.model, p.x1) - p.x2, axis=1) <= 3)


@pytest.mark.parametrize(("inliers", "outliers", "noise"), MIXTURES)
def test_a_fundamental_matrix_is_recovered_and_has_rank_2(inliers, outliers, noise):
    for seed in SEEDS:
        p = pair(seed, inliers, outliers, noise)
        fit = find_fundamental(p.x1, p.x2)
        assert fit.status == "ok"
        assert p.epipolar_error_px(fit.model) < 2 * noise + 1e-6
        assert np.linalg.svd(CAMERA.T @ fit.model @ CAMERA)[1][2] < 1e-10
        assert np.array_equal(fit.inliers, sampson(fit.model, p.x1, p.x2) <= 1)


@pytest.mark.parametrize(("inliers", "outliers", "noise"), MIXTURES)
def test_a_pose_is_recovered_and_its_matrix_is_essential(inliers, outliers, noise):
    for seed in SEEDS:
        p = pair(seed, inliers, outliers, noise)
        fit, inverse = find_essential(p.x1, p.x2, CAMERA, CAMERA), np.linalg.inv(CAMERA)
        assert fit.status == "ok"
        assert p.pose_error_deg(fit) < 3 * noise + 1e-4
        np.testing.assert_allclose(np.linalg.svd(fit.model)[1], (1, 1, 0), atol=1e-9)
        np.testing.assert_allclose(np.cross(fit.t, fit.R.T).T, fit.model, atol=1e-9)
        assert np.array_equal(fit.inliers, sampson(inverse.T @ fit.model @ inverse, p.x1, p.x2) <= 1)


@pytest.mark.parametrize(
    ("K1", "K2"),
    [
        (np.array([[1e4, 0, 640], [0, 1e4, 360], [0, 0, 1]]),) * 2,
        (CAMERA, np.array([[1500.0, 2, 300], [0, 1400, 500], [0, 0, 1]])),
    ],
    ids=["long lens", "different cameras"],
)
def test_unusual_cameras(K1, K2):
    for seed in SEEDS:
        p = pair(seed, K1=K1, K2=K2)
        fit = find_essential(p.x1, p.x2, K1, K2)
        assert p.epipolar_error_px(np.linalg.inv(K2).T @ fit.model @ np.linalg.inv(K1)) < 0.4
        assert p.pose_error_deg(fit) < 4


def test_bearings_may_point_anywhere():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        points, R, t = 4 * rng.normal(size=(400, 3)), Rotation.random(random_state=seed).as_matrix(), rng.normal(size=3)
        seen = points @ R.T + t
        seen = seen / np.linalg.norm(seen, axis=1, keepdims=True) + rng.normal(0, 0.001, seen.shape)
        seen[200:] = rng.normal(size=(200, 3))
        assert Pair(None, None, None, R, t, None).pose_error_deg(find_essential_from_bearings(points, seen)) < 0.5


def test_coordinates_near_a_million():
    shift = np.array([[1, 0, 1e6], [0, 1, 1e6], [0, 0, 1]])
    flat, deep = pair(0, planar=1), pair(0)
    fit = find_homography(flat.x1 + 1e6, flat.x2 + 1e6)
    assert flat.transfer_error_px(np.linalg.inv(shift) @ fit.model @ shift) < 0.5
    fit = find_fundamental(deep.x1 + 1e6, deep.x2 + 1e6)
    assert deep.epipolar_error_px(shift.T @ fit.model @ shift) < 0.5
    assert fit.inliers[deep.true].mean() > 0.98


def test_a_homography_whose_last_entry_is_zero():
    H, x1 = np.array([[1, 0.1, 300], [0.2, 1, -80], [0.001, 0.0005, 0]]), pair(0).x1 + 200
    fit = find_homography(x1, np.vstack([project(H, x1[:250]), x1[:249:-1]]))
    np.testing.assert_allclose(fit.model / fit.model[0, 0], H, atol=1e-6)


def test_four_points_give_their_homography():
    square, skewed = [(0, 0), (100, 0), (100, 100), (0, 100)], [(10, 5), (90, 20), (120, 110), (-5, 80)]
    np.testing.assert_allclose(project(find_homography(square, skewed).model, np.array(square)), skewed, atol=1e-6)


@pytest.mark.parametrize("jitter", [0, 0.2])
def test_matches_that_share_one_target_do_not_win_the_vote(jitter):
    for seed in SEEDS:
        flat, deep = pair(seed, 60, 400, planar=1), pair(seed, 60, 400)
        flat.x2[100:] = deep.x2[100:] = np.random.default_rng(seed).normal((500, 300), jitter, (360, 2))
        assert flat.transfer_error_px(find_homography(flat.x1, flat.x2).model) < 1
        assert deep.epipolar_error_px(find_fundamental(deep.x1, deep.x2).model) < 1
        assert deep.pose_error_deg(find_essential(deep.x1, deep.x2, CAMERA)) < 2


def test_a_dominant_plane_does_not_hide_the_true_geometry():
    for seed in SEEDS:
        p = pair(seed, 400, 200, planar=0.94)
        fit = find_fundamental(p.x1, p.x2)
        assert fit.status == "ok"
        assert np.median(sampson(fit.model, p.x1[376:400], p.exact[376:])) < 0.5
        assert p.pose_error_deg(find_essential(p.x1, p.x2, CAMERA)) < 2


@pytest.mark.parametrize("planar", [0, 1])
def test_a_second_object_that_heads_the_ranking_does_not_win(planar):
    for seed in SEEDS:
        world, thing = pair(seed, 300, 150), pair(100 + seed, 150, 0, planar=planar, window=(250, 250))
        x1, x2 = np.vstack([world.x1, thing.x1]), np.vstack([world.x2, thing.x2])
        for scores in (None, np.arange(600) >= 450):
            assert world.epipolar_error_px(find_fundamental(x1, x2, scores=scores).model) < 1
            assert world.pose_error_deg(find_essential(x1, x2, CAMERA, scores=scores)) < 1


def test_scores_find_a_model_among_nineteen_outliers_in_twenty():
    p = pair(0, 60, 1140)
    scores = p.true + np.random.default_rng(0).normal(0, 0.3, 1200)
    assert p.pose_error_deg(find_essential(p.x1, p.x2, CAMERA, scores=scores)) < 2


def test_a_hundred_thousand_matches():
    p = pair(0, 40_000, 60_000)
    assert p.pose_error_deg(find_essential(p.x1, p.x2, CAMERA)) < 0.05


@pytest.mark.parametrize(("method", "outliers"), [("paper", 60), ("least_squares", 0)])
def test_the_other_methods_work_where_outliers_are_few(method, outliers):
    flat, deep = pair(1, 200, outliers, planar=1), pair(1, 200, outliers)
    assert flat.transfer_error_px(find_homography(flat.x1, flat.x2, method=method).model) < 0.5
    assert deep.epipolar_error_px(find_fundamental(deep.x1, deep.x2, method=method).model) < 0.5
    fit = find_essential(deep.x1, deep.x2, CAMERA, method=method)
    assert deep.pose_error_deg(fit) < 1
    assert fit.samples == 0


def test_several_planes_are_found_in_turn_and_no_more():
    planes = [pair(seed, count, 60, 0.8, planar=1) for seed, count in enumerate((300, 150, 60))]
    fits = find_several(find_homography, np.vstack([p.x1 for p in planes]), np.vstack([p.x2 for p in planes]))
    assert len(fits) == 3
    assert all(plane.transfer_error_px(fit.model) < 2 for plane, fit in zip(planes, fits, strict=True))
    assert sum(fit.inliers for fit in fits).max() == 1
