import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import Camera, KannalaBrandt, OCamCalib

LENS = KannalaBrandt(300, 300, 639.5, 359.5)
CAMERA = Camera("cam2", LENS, 1280, 720)


def test_nothing_is_seen_outside_the_image_the_field_or_the_mask():
    mask = np.ones((720, 1280), bool)
    mask[:, :400] = False
    camera = Camera("cam", LENS, 1280, 720, mask, np.radians(100))
    pixels = np.array([[640, 719], [640, 720], [1150, 360], [1180, 360], [399.6, 360], [399.4, 360]])
    hidden = [False, True] * 3
    assert np.isnan(camera.unproject(pixels)).any(1).tolist() == hidden
    assert np.isnan(camera.project(LENS.unproject(pixels))).any(1).tolist() == hidden
    np.testing.assert_allclose(camera.project([0, 0, 2]), [639.5, 359.5])


@pytest.mark.parametrize("lens", [LENS, OCamCalib(630, 350, (-300, 0, 1e-3), (1.01, 0.02, -0.03))])
def test_a_halved_image_sees_each_block_of_four_pixels_at_their_middle(lens):
    camera = Camera("cam", lens, 1280, 720)
    np.testing.assert_allclose(camera.resized(640, 360).unproject([100, 50]), camera.unproject([200.5, 100.5]))


@pytest.mark.parametrize("size", [(427, 240), (426, 240), (2560, 1440), (500, 281), (500, 282)])
def test_a_scaled_size_may_be_rounded_either_way(size):
    np.testing.assert_allclose(CAMERA.resized(*size).project([0, 0, 1]), (np.array(size) - 1) / 2)


@pytest.mark.parametrize("size", [(1280, 800), (720, 1280), (1280, 722), (0, 0)])
def test_an_image_of_another_shape_is_refused(size):
    with pytest.raises(InputError, match=f"cam2 is {size[0]}x{size[1]} but the calibration says 1280x720"):
        CAMERA.resized(*size)


def test_masks_scale_with_the_image_and_add_up():
    row, column = np.mgrid[:9, :16]
    camera = CAMERA.masked(row < 6).masked(column >= 4).resized(32, 18)
    expected = np.zeros((18, 32), bool)
    expected[:12, 8:] = True
    np.testing.assert_array_equal(camera.mask, expected)
