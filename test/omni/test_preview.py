import numpy as np

from geo_perception.omni.preview import colour_range


def test_unknown_too_close_and_beyond_reach_look_like_nothing_else():
    ranges = np.concatenate([[np.nan, -np.inf, np.inf], np.geomspace(0.01, 1e6, 2000)]).astype(np.float32)
    colours = colour_range(ranges[None], 0.5)[0].astype(int)
    for special in range(3):
        others = np.delete(colours, special, 0)
        assert np.linalg.norm(others - colours[special], axis=1).min() > 100


def test_near_is_red_and_far_is_blue():
    picture = colour_range(np.array([[0.5, 100]], np.float32), 0.5)
    assert picture.dtype == np.uint8
    assert picture[0].argmax(1).tolist() == [0, 2]


def test_a_range_keeps_its_colour_whatever_else_is_in_the_frame():
    first, second = (colour_range(np.array([[2, other]], np.float32), 0.5) for other in (1, 50))
    assert np.array_equal(first[0, 0], second[0, 0])
