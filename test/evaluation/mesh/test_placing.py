from dataclasses import replace

import numpy as np
import pytest
from shapes import balls, pebble, photograph_balls, sheet, sphere, transformed

from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.options import MeshOptions
from geo_perception.evaluation.mesh.photo import align_photo
from geo_perception.evaluation.mesh.placing import place
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.geometry import pose_from_rpy
from geo_perception.io.meshes import Mesh
from geo_perception.io.middlebury import read_posed_images

PEBBLE = pebble()


def placed(result, truth=PEBBLE, views=(), **settings):
    surface, alignment, warnings = place(Surface(result), Surface(truth), MeshOptions(**settings), None, views)
    return surface.mesh.vertices, alignment, warnings


def scaling(factor):
    return np.diag([factor, factor, factor, 1.0])


def part_of(mesh, above):
    return Mesh(mesh.vertices, mesh.faces[mesh.vertices[mesh.faces, 0].min(1) > above])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (scaling(1000), "in mm and the truth in m; give --scale 0.001"),
        (scaling(0.001), "in m and the truth in mm; give --scale 1000"),
        (scaling(100) @ pose_from_rpy((5, 0, 0), (0, 0, 1)), "in cm and the truth in m"),
        (scaling(1 / 25.4), "in inches and the truth in mm"),
        (scaling(6), "scales probably differ"),
        (pose_from_rpy((30, 0, 0), (0, 0, 0)), r"origins probably differ, by \(-30, "),
        (pose_from_rpy((30, 0, 0), (1, 2, 3)), "their frames differ"),
    ],
)
def test_other_units_and_frames_are_refused_with_their_cause(matrix, message):
    with pytest.raises(InputError, match=message):
        placed(transformed(PEBBLE, matrix))
    assert placed(transformed(PEBBLE, matrix), mismatch="warn")[2]


def test_a_part_in_another_unit_is_named_even_before_icp():
    with pytest.raises(InputError, match=r"--scale 0\.001"):
        placed(transformed(part_of(PEBBLE, 0.2), scaling(1000)), align="icp")


def test_half_of_the_truth_in_wide_surroundings_is_not_refused():
    floor = np.random.default_rng(0).uniform((-6, -6, -1), (6, 6, -1), (20_000, 3))
    half = pebble(4).vertices[pebble(4).vertices[:, 2] > 0]
    assert len(placed(Mesh(np.vstack([half, floor])))[2]) == 1


def test_swapped_axes_and_mirror_images_are_warned_of():
    assert "(x, z, -y)" in placed(transformed(PEBBLE, pose_from_rpy(0, (np.pi / 2, 0, 0))))[2][0]
    assert "mirror" in placed(Mesh(PEBBLE.vertices[:, [1, 0, 2]], PEBBLE.faces))[2][0]


def test_parts_surroundings_and_noise_are_not_a_mismatch():
    noisy = Mesh(PEBBLE.vertices + np.random.default_rng(0).normal(0, 0.05, PEBBLE.vertices.shape))
    for result, truth in (
        (part_of(PEBBLE, 0.9), PEBBLE),
        (sheet(), transformed(sheet(), scaling(0.1))),
        (noisy, PEBBLE),
    ):
        assert placed(result, truth)[2] == []


@pytest.mark.parametrize(
    ("matrix", "motion"),
    [
        (pose_from_rpy((0.1, -0.05, 0.05), (0.1, 0.1, -0.2)), "rigid"),
        (pose_from_rpy((40, 3, -7), (2, 1, -2.5)), "rigid"),
        (pose_from_rpy((40, 3, -7), (2, 1, -2.5)) @ scaling(7.3), "similarity"),
    ],
)
def test_icp_undoes_a_motion(matrix, motion):
    vertices, alignment, warnings = placed(transformed(PEBBLE, matrix), align="icp", motion=motion)
    assert np.abs(vertices - PEBBLE.vertices).max() < 1e-6
    assert np.allclose(alignment.truth_from_result @ matrix, np.eye(4), atol=1e-6)
    assert not warnings


def test_icp_aligns_a_noisy_part_with_outliers_to_a_cloud_in_millimetres():
    random, truth = np.random.default_rng(0), pebble(5).vertices * 100
    part = truth[truth[:, 0] > 0]
    result = np.vstack([part + random.normal(0, 0.2, part.shape), random.uniform(-100, 100, (500, 3))])
    result = transformed(Mesh(result), pose_from_rpy((3, -2, 2), (0.05, -0.04, 0.06)))
    assert np.abs(placed(result, Mesh(truth), align="icp")[0][: len(part)] - part).mean() < 0.2


def test_icp_leaves_alone_what_the_shape_does_not_fix():
    assert np.allclose(placed(sheet(0.5, 0.01), sheet(), align="icp")[0], sheet(0.5).vertices)
    assert placed(sphere(1.02), sphere(), align="icp")[1].rotation_deg < 1


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    return read_posed_images(photograph_balls(tmp_path_factory.mktemp("views")))


@pytest.mark.parametrize("is_cloud", [False, True])
def test_images_find_the_true_pose_where_icp_would_hide_a_results_bias(views, is_cloud):
    real, pixel = balls(), 4.3 / 320
    truth_from_world = scaling(1000) @ pose_from_rpy((0.05, 0.02, -0.04), (0.05, -0.03, 0.04))
    truth = transformed(Mesh(real.vertices) if is_cloud else real, truth_from_world)
    biased = transformed(real, pose_from_rpy((2 * pixel, -2 * pixel, pixel), (0, 0.02, 0)))
    _, alignment, warnings = placed(biased, truth, views, align="photo", scale=1000)
    error = transformed(real, np.linalg.inv(truth_from_world) @ alignment.truth_from_result).vertices - real.vertices
    assert np.linalg.norm(error, axis=1).max() < (0.3 if is_cloud else 0.1) * pixel
    assert alignment.photo.colour_rms < alignment.photo.colour_rms_before / 3
    assert alignment.photo.max_reprojection_px < 0.2
    assert not warnings


def test_a_view_that_is_off_shows_in_the_reprojection_error(views):
    off = replace(views[0], lens=replace(views[0].lens, cx=views[0].lens.cx + 1.5))
    _, fit = align_photo(Surface(balls()), [off, *views[1:]], np.eye(4), "similarity")
    assert 0.75 < fit.max_reprojection_px < 1.5  # the pose takes up a part
    assert fit.reprojection_px < 0.5


def test_cameras_that_miss_the_surface_are_refused(views):
    with pytest.raises(InputError, match="show in two images"):
        align_photo(Surface(PEBBLE), views, pose_from_rpy((0, 0, 50), (0, 0, 0)), "rigid")
