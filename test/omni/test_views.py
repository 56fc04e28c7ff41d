import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.omni.views import PinholeView

GRID = ErpGrid(160, 320)
WALLS = {"front": 3.0, "left": 2.0, "up": 2.5, "back": 4.0, "right": 3.5, "down": 2.2}


def room():
    positive, negative = np.reshape(list(WALLS.values()), (2, 3))
    return (np.where(GRID.rays > 0, positive, negative) / np.abs(GRID.rays)).min(-1).astype(np.float32)


@pytest.mark.parametrize("name", WALLS)
def test_the_wall_that_a_view_faces_has_one_depth(name):
    np.testing.assert_allclose(PinholeView(GRID, name, 45)(room()), WALLS[name], rtol=1e-5)


@pytest.mark.parametrize("name", WALLS)
def test_depth_intrinsics_and_pose_together_rebuild_the_room(name):
    view = PinholeView(GRID, name, 100)
    depth = view(room())
    row, column = np.indices(depth.shape)
    points = np.stack([column, row, np.ones_like(row)], -1) @ np.linalg.inv(view.camera_matrix).T * depth[..., None]
    points = points @ view.rig_from_view[:3, :3].T
    outside = (np.concatenate([points, -points], -1) - list(WALLS.values())).max(-1)
    assert np.abs(outside).max() < 0.1  # half a pixel, seen at the furthest corner


def test_a_level_view_is_upright_and_not_mirrored():
    above_and_left = (GRID.rays[..., 2] > 0) & (GRID.rays[..., 1] > 0)
    depth = PinholeView(GRID, "front", 90)(np.where(above_and_left, np.nan, 1).astype(np.float32))
    assert np.isnan(depth[[0, 0, -1, -1], [0, -1, 0, -1]]).tolist() == [True, False, False, False]


def test_no_depth_is_invented_at_an_edge():
    stripes = np.where(np.arange(GRID.width) % 7 < 3, 1, 10) * np.ones((GRID.height, 1))
    depth = PinholeView(GRID, "back", 90)(stripes.astype(np.float32))
    assert not ((depth > 1) & (depth < 5.5)).any()


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_unknown_too_close_and_beyond_reach_pass_through(value):
    np.testing.assert_array_equal(PinholeView(GRID, "up", 120)(np.full((160, 320), value, np.float32)), value)


def test_an_unknown_view_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'rear'.*back"):
        PinholeView(GRID, "rear", 90)
