from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from shapes import pebble, sheet, sphere

from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.options import MeshOptions
from geo_perception.evaluation.mesh.scoring import Masks, score_mesh
from geo_perception.io.meshes import Mesh
from geo_perception.io.regions import HalfSpace, Prism, VoxelMask


def score(result, truth, masks=None, **settings):
    return score_mesh(result, truth, MeshOptions(**{"samples": 20_000, **settings}), masks).score


@pytest.mark.parametrize("height", [0.01, -0.01])
def test_parallel_sheets_are_their_gap_apart_however_they_are_meshed(height):
    near, far = (score(sheet(1, height, 7), sheet(), threshold=threshold) for threshold in (0.011, 0.009))
    assert (near.accuracy, near.chamfer, near.signed.mean) == pytest.approx((0.01, 0.01, height))
    assert (near.completeness, near.f_score, far.completeness, far.f_score) == (1, 1, 0, 0)
    assert not near.warnings


def test_half_of_a_sheet_is_accurate_and_half_complete():
    found = score(sheet(0.5), sheet(cells=20), threshold=0.1)
    assert (found.accuracy, found.precision) == pytest.approx((0, 1))
    assert (found.completeness, found.f_score, found.chamfer) == pytest.approx((0.6, 0.75, 0.0625), abs=0.003)
    assert not found.warnings


def test_completeness_goes_by_area_and_not_by_vertex():
    truth = sheet(cells=30)
    truth.vertices[:, 0] **= 4
    assert score(sheet(0.25), truth, threshold=0.05).completeness == pytest.approx(0.3, abs=0.003)


@pytest.mark.parametrize(("percentile", "expected"), [(90, 0.009), (50, 0.005), (100, 0.01)])
def test_accuracy_is_the_distance_that_holds_the_percentile(percentile, expected):
    points = np.column_stack([np.random.default_rng(0).random((100, 2)), np.arange(1, 101) / 1e4])
    assert score(Mesh(points), sheet(), percentile=percentile).accuracy == pytest.approx(expected)


def test_the_default_threshold_follows_the_unit_and_ignores_strays():
    truth = pebble()
    metres, millimetres = (
        score(Mesh(truth.vertices * 1.02 * unit, truth.faces), Mesh(truth.vertices * unit, truth.faces))
        for unit in (1, 1000)
    )
    assert 0.1 < metres.completeness < 0.9
    assert millimetres.completeness == pytest.approx(metres.completeness)
    assert (millimetres.threshold, millimetres.chamfer) == pytest.approx((1e3 * metres.threshold, 1e3 * metres.chamfer))
    with_stray = score(truth, Mesh(np.vstack([truth.vertices, [[1e4, 0, 0]]])))
    assert with_stray.threshold == pytest.approx(metres.threshold, rel=0.1)
    assert "apart" in with_stray.warnings[0]
    assert "truth's unit" in score(truth, truth, threshold=1.25).warnings[0]


def test_all_four_figures_match_an_independent_library():
    peer = pytest.importorskip("point_cloud_utils")
    truth = pebble()
    result = Mesh(truth.vertices + np.random.default_rng(0).normal(0, 0.015, truth.vertices.shape), truth.faces[200:])

    def distances(source, target):
        places = peer.sample_mesh_random(source.vertices, source.faces, 30_000, random_seed=1)
        points = peer.interpolate_barycentric_coords(source.faces, *places, source.vertices)
        return peer.closest_points_on_mesh(points, target.vertices, target.faces)[0]

    there, back, found = distances(result, truth), distances(truth, result), score(result, truth, threshold=0.01)
    vertices = peer.closest_points_on_mesh(result.vertices[np.unique(result.faces)], truth.vertices, truth.faces)[0]
    precision, recall = np.mean(there < 0.01), np.mean(back < 0.01)
    assert np.mean(vertices < found.accuracy - 1e-12) < 0.9 <= np.mean(vertices <= found.accuracy + 1e-12)
    assert found.completeness == pytest.approx(recall, abs=0.01)
    assert found.f_score == pytest.approx(2 / (1 / precision + 1 / recall), abs=0.01)
    assert found.chamfer == pytest.approx((there.mean() + back.mean()) / 2, rel=0.03)


def test_vertices_over_a_filled_hole_are_ignored():
    whole = sphere()
    truth = Mesh(whole.vertices, whole.faces[whole.vertices[whole.faces, 2].mean(1) < 0.5])
    result = sphere(1.01)
    assert score(result, truth).accuracy > 0.2
    for found in (score(result, truth, holes="fill"), score(result, truth, Masks(filled=whole))):
        assert found.accuracy == pytest.approx(0.01)
        assert found.on_filled_holes / found.vertices == pytest.approx(0.25, abs=0.05)
    assert score(result, whole, holes="fill").on_filled_holes == 0
    with pytest.raises(InputError, match="not on the truth"):
        score(result, truth, Masks(filled=sphere(1.1)))


def test_the_outer_rim_of_a_sheet_is_not_a_hole():
    truth = sheet(cells=10)
    truth.vertices[:, 2] = 0.05 * np.sin(np.pi * truth.vertices[:, :2]).prod(1)
    assert score(sheet(cells=10), truth, holes="fill").on_filled_holes == 0


def test_vertices_on_doubtful_truth_are_ignored():
    truth, result = sheet(), sheet(1, 0.001, 9)
    truth = replace(truth, confidence=truth.vertices[:, 0])
    result.vertices[result.vertices[:, 0] < 0.4, 2] = 0.02
    found = score(result, truth, min_confidence=0.4)
    assert (found.accuracy, found.on_low_confidence) == pytest.approx((0.001, 40))
    assert score(result, truth, min_confidence=0).accuracy == pytest.approx(0.02)
    with pytest.raises(InputError, match="min-confidence"):
        score(result, truth, min_confidence=2)


def test_a_cloud_gives_a_sign_only_with_normals():
    points = sphere().vertices
    assert score(Mesh(points * 0.99), Mesh(points)).signed is None
    assert score(Mesh(points * 0.99), Mesh(points, normals=points)).signed.mean == pytest.approx(-0.01)


def test_dtu_chamfer_thins_masks_and_cuts_off():
    grid = sheet(cells=40).vertices * 40  # 1 mm apart
    truth = np.vstack([grid, grid[:300] - (0, 0, 5)])  # and a table
    heights = np.where(grid[:, 0] < 20.5, 0.5, 0.7)
    result = grid + heights[:, None] * (0, 0, 1)
    crowd, outliers = np.tile([5, 5, 3.0], (1000, 1)), grid[:5] + np.array([0, 0, 20])
    observed = np.zeros((41, 41, 30), bool)
    observed[:21] = True
    masks = Masks(observed=VoxelMask(observed, np.zeros(3), 1.0), above_table=HalfSpace(np.array([0, 0, 1, 1.0])))
    found = score(Mesh(np.vstack([result, crowd, outliers])), Mesh(truth), masks)
    to_truth = (21 * 41 * 0.5 + 3) / (21 * 41 + 1)
    assert (found.chamfer_parts.to_truth, found.chamfer_parts.to_result) == pytest.approx((to_truth, heights.mean()))
    assert found.chamfer == pytest.approx((to_truth + heights.mean()) / 2)
    with pytest.raises(InputError, match="no point of the result is inside the DTU mask"):
        score(Mesh(result), Mesh(truth), Masks(observed=VoxelMask(observed, np.full(3, 500.0), 1.0)))


def test_chamfer_is_absent_when_every_distance_is_cut_off():
    found = score(sheet(1, 0.02), sheet(), cutoff=0.01)
    assert found.chamfer is None
    assert "cut-off" in found.warnings[0]


def test_the_f_score_of_clouds_is_that_of_their_cropped_cube_means():
    random = np.random.default_rng(0)
    result, truth = random.random((2, 4000, 3)) ** 2 * (1, 1, 0.05)
    crop = Prism(np.array([[0, 0, 9], [1, 0, 9], [0, 1, 9.0]]), 2, 0, 0.04)

    def means(points):
        points, cubes = points[(points[:, 0] + points[:, 1] < 1) & (points[:, 2] <= 0.04)], {}
        for cube, point in zip((points - points.min(0) + 0.005) // 0.01, points, strict=True):
            cubes.setdefault(tuple(cube), []).append(point)
        return [np.mean(inside, 0) for inside in cubes.values()]

    ours, theirs = means(result), means(truth)
    expected = [np.mean(KDTree(b).query(a)[0] < 0.02) for a, b in ((ours, theirs), (theirs, ours))]
    found = score(Mesh(result), Mesh(truth), Masks(crop=crop), threshold=0.02)
    assert [found.precision, found.recall] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("result", "settings", "message"),
    [
        (Mesh(np.zeros((3, 3)), np.array([[0, 1, 2]])), {}, "the result: its faces have no area"),
        (sheet(), {"spacing": 1e-5}, "the limit is 30,000,000"),
        (sheet(), {"threshold": float("nan")}, "threshold is nan"),
        (sheet(), {"align": "photo"}, "--images"),
    ],
)
def test_bad_input_is_refused(result, settings, message):
    with pytest.raises(InputError, match=message):
        score(result, sheet(), **settings)
