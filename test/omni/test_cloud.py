import numpy as np

from geo_perception.omni.cloud import point_cloud


def test_points_lie_along_their_pixels_with_their_colours():
    range_m = np.full((3, 6), np.nan, np.float32)
    panorama = np.zeros((3, 6, 3), np.uint8)
    range_m[0, 4], panorama[0, 4] = 4, (255, 20, 30)  # 60° up, to the right
    range_m[1, 1], panorama[1, 1] = 2, (1, 2, 3)  # level, to the left
    cloud = point_cloud(range_m, panorama)
    np.testing.assert_allclose(cloud[["x", "y", "z"]].tolist(), [(0, -2, 12**0.5), (0, 2, 0)], atol=1e-6)
    assert cloud[["red", "green", "blue"]].tolist() == [(255, 20, 30), (1, 2, 3)]


def test_only_finite_ranges_become_points():
    range_m = np.array([[np.nan, np.inf, -np.inf, np.nan]] * 2, np.float32)
    assert len(point_cloud(range_m, np.zeros((2, 4, 3), np.uint8))) == 0


def test_white_is_not_nan_when_read_as_a_float():
    cloud = point_cloud(np.ones((2, 4), np.float32), np.full((2, 4, 3), 255, np.uint8))
    assert np.isfinite(cloud.view(np.float32)).all()
