import numpy as np
import pytest

from geo_perception.geometry import Camera, KannalaBrandt
from geo_perception.omni.eyesight import Eyesight

FOCAL, CENTRE = 90, 199.5
OFF_AXIS_DEG = np.degrees(np.hypot(*(np.indices((400, 400)) - CENTRE)) / FOCAL)


def field_deg(circle_deg, black, gain, stated=np.pi):
    camera = Camera("cam", KannalaBrandt(FOCAL, FOCAL, CENTRE, CENTRE), 400, 400, max_angle=stated)
    scene = np.random.default_rng(0).uniform(0.3, 1, (40, 40)).repeat(10, 0).repeat(10, 1)
    image = black + gain * scene * (circle_deg > OFF_AXIS_DEG)
    return np.degrees(Eyesight(camera).field(image.astype(np.uint8)))


@pytest.mark.parametrize(("black", "gain"), [(0, 200), (16, 200), (16, 40)], ids=["plain", "lifted black", "dim"])
@pytest.mark.parametrize("circle_deg", [80, 95, 105])
def test_the_field_ends_just_inside_the_image_circle(circle_deg, black, gain):
    assert circle_deg - 5 < field_deg(circle_deg, black, gain) < circle_deg


def test_more_than_220_degrees_is_used_only_if_the_calibration_states_it():
    assert field_deg(125, 0, 200) == pytest.approx(110)
    assert field_deg(125, 0, 200, stated=np.radians(120)) >= 120
