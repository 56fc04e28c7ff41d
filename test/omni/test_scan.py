import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.omni.scan import BandScan

GRID = ErpGrid(160, 320)
ELEVATION_DEG = np.degrees(GRID.latitudes)
NEAREST_M = 0.5


def scan_of(band_m=(-0.25, 0.25), range_max=10.0):
    return BandScan(GRID, band_m, NEAREST_M, range_max)


def drum(radius, low=-np.inf, high=np.inf):
    """The range to a vertical cylinder around the rig, between two heights."""
    range_m = radius / np.hypot(GRID.rays[..., 0], GRID.rays[..., 1])
    height = range_m * GRID.rays[..., 2]
    return np.where((low <= height) & (height <= high), range_m, np.inf).astype(np.float32)


def plane(normal, distance):
    facing = GRID.rays @ np.array(normal, float)
    range_m = np.where(facing > 0, distance / facing, np.inf)
    return np.where(range_m < NEAREST_M, -np.inf, range_m).astype(np.float32)


def test_a_wall_on_the_left_appears_at_positive_angles():
    scan = scan_of()
    beams = scan(plane((0, 1, 0), 2))
    sine = np.sin(scan.angle_min + np.linspace(0, 2 * np.pi, len(beams), endpoint=False))
    np.testing.assert_allclose(beams, np.where(sine >= 2 / 10, 2 / sine, np.inf), rtol=1e-5)


@pytest.mark.parametrize(("low", "high", "expected"), [(-0.6, -0.3, 5), (0.3, 0.6, 5), (-0.6, -0.2, 1), (0.2, 0.6, 1)])
def test_only_what_reaches_into_the_band_is_an_obstacle(low, high, expected):
    np.testing.assert_allclose(scan_of()(np.minimum(drum(5), drum(1, low, high))), expected, rtol=1e-5)


def test_a_floor_nearer_than_the_nearest_range_is_no_obstacle():
    assert np.isposinf(scan_of()(plane((0, 0, -1), 0.3))).all()


def test_something_too_close_is_at_range_min_even_among_unknowns():
    range_m = np.full((160, 320), np.nan, np.float32)
    range_m[75:78, 0] = -np.inf
    beams = scan_of()(range_m)
    assert beams[-1] == NEAREST_M
    assert np.isnan(beams[:-1]).all()


def test_no_beam_is_shorter_than_range_min():
    assert (scan_of()(drum(0.46, 0.2, 0.3)) == NEAREST_M).all()


@pytest.mark.parametrize("radius", [5, 50])
@pytest.mark.parametrize("unknown", [abs(ELEVATION_DEG) < 4, abs(ELEVATION_DEG) > 4], ids=["far part", "near part"])
def test_a_band_that_is_mostly_unknown_is_never_free(unknown, radius):
    range_m = drum(radius)
    range_m[unknown] = np.nan
    assert np.isnan(scan_of()(range_m)).all()


def test_scattered_holes_and_unknown_poles_leave_the_scan_whole():
    range_m = drum(2)
    range_m[np.random.default_rng(0).random(range_m.shape) < 0.1] = np.nan
    range_m[abs(ELEVATION_DEG) > 35] = np.nan
    np.testing.assert_allclose(scan_of()(range_m), 2, rtol=1e-5)


def test_a_band_below_the_rig_is_unknown_where_something_above_it_hides_it():
    scan = scan_of((-1.5, -0.8))
    np.testing.assert_allclose(scan(drum(3)), 3, rtol=1e-5)
    assert np.isnan(scan(plane((0, 0, -1), 0.6))).all()


def test_the_scan_ends_before_a_wall_could_pass_between_the_rows():
    scan = scan_of((-0.05, 0.05), range_max=100)
    assert scan.range_max < 5
    assert np.isfinite(scan(drum(0.99 * scan.range_max))).all()


@pytest.mark.parametrize("band_m", [(0.3, -0.3), (0.0, 0.001), (5000.0, 5001.0)])
def test_a_band_that_cannot_be_seen_is_refused(band_m):
    with pytest.raises(InputError, match="band"):
        scan_of(band_m)
