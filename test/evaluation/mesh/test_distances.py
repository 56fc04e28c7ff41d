import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from shapes import mesh_of, pebble

from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.evaluation.mesh.thinning import spaced, voxel_means
from geo_perception.io.meshes import Mesh


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 5e6)])
def test_signed_distances_to_a_box_match_its_formula_at_any_scale(random, scale, offset):
    box, half = mesh_of(trimesh.creation.box((2, 4, 6))), np.array([1, 2, 3])
    points = random.uniform(-4, 4, (3000, 3))
    beyond = np.abs(points) - half
    expected = np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(1).clip(max=0)
    distances, _ = Surface(Mesh(box.vertices * scale + offset, box.faces)).nearest(points * scale + offset)
    assert distances / scale == pytest.approx(expected, abs=1e-8)


def test_the_sign_is_right_around_a_needle(random):
    corners = np.array([[0.1, 0, 0], [-0.05, 0.09, 0], [-0.05, -0.09, 0], [0, 0, 2]])
    needle = Mesh(corners, np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]], np.int32))
    assert (Surface(needle).nearest(random.uniform((-1, -1, 2), (1, 1, 3), (2000, 3)))[0] > 0).all()


def test_distances_and_nearest_points_match_an_independent_library(random):
    peer = pytest.importorskip("point_cloud_utils")
    soup = Mesh(random.normal(size=(600, 3)), np.arange(600, dtype=np.int32).reshape(-1, 3))
    for mesh in (pebble(), soup):
        points, surface = random.normal(size=(3000, 3)), Surface(mesh)
        distances, places = surface.nearest(points)
        expected = peer.closest_points_on_mesh(points, mesh.vertices, mesh.faces)[0]
        assert np.abs(distances) == pytest.approx(expected, abs=1e-12)
        assert np.linalg.norm(surface.points(places) - points, axis=1) == pytest.approx(expected, abs=1e-12)


def test_flat_triangles_are_segments_and_points():
    vertices = np.array([[0.0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 9, 0]])
    surface = Surface(Mesh(vertices, np.array([[0, 1, 2], [3, 3, 3]], np.int32)))
    assert surface.distances(np.array([[1.5, 1, 0], [5, 4, 0], [0, 9, 2]])) == pytest.approx([1, 5, 2])


def test_a_cloud_with_repeats_and_a_far_stray_matches_a_kd_tree(random):
    cloud = np.vstack([random.normal(size=(3000, 3)), np.zeros((500, 3)), [[1e12, 0, 0]]])
    points = random.normal(size=(40_000, 3))
    assert np.allclose(Surface(Mesh(cloud)).distances(points), KDTree(cloud).query(points)[0], 1e-12, 0)


def test_thinning_leaves_points_apart_and_drops_none_without_a_neighbour(random):
    cloud = random.random((3000, 3))
    kept = KDTree(cloud[spaced(Surface(Mesh(cloud)), 0.1)])
    assert not kept.query_pairs(0.1)
    assert kept.query(cloud)[0].max() <= 0.1


@pytest.mark.parametrize("far", [10, 1e9])
def test_points_in_one_cube_become_their_mean(far):
    points = np.array([[0, 0, 0], [far, far, far], [0.4, 0.2, 0], [0.6, 0, 0]])
    assert np.allclose(voxel_means(points, 1.0), [[0.2, 0.1, 0], [0.6, 0, 0], [far] * 3])
