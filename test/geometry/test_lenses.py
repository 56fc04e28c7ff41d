import cv2
import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import (
    DoubleSphere,
    ExtendedUnified,
    FieldOfView,
    KannalaBrandt,
    Mei,
    OCamCalib,
    Pinhole,
    WoodScape,
)

F = (300.0, 310.0, 640.0, 480.0)
K = np.array([[300.0, 0, 640], [0, 310, 480], [0, 0, 1]])
ORIGIN = np.zeros(3)
RADTAN = (-0.2, 0.05, 1e-3, -2e-3)
OCAM = OCamCalib(640, 480, (-300, 0, 1e-3, -1e-6, 2e-9), (1.001, 0.03, -0.02))
WIDE = [
    KannalaBrandt(*F, (0.02, -0.004, 1e-4, -1e-5), skew=0.01),
    Mei(*F, 1.8, RADTAN),
    Mei(*F, 0.9),
    ExtendedUnified(*F, 0.6, 1.1),
    DoubleSphere(*F, -0.2, 0.58),
    FieldOfView(*F, 0.9),
    WoodScape(640, 480, (330, -30, 45, -7), fy=1.02),
    OCAM,
]


def rays_within(degrees, count=500):
    random = np.random.default_rng(0)
    angle, around = np.radians(random.uniform(0, degrees, count)), random.uniform(0, 2 * np.pi, count)
    return np.stack([np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around), np.cos(angle)], -1)


def ray_at(angle):
    return np.array([np.sin(angle), 0, np.cos(angle)])


@pytest.mark.parametrize("count", [0, 4, 5, 8, 12])
def test_pinhole_matches_opencv(count):
    distortion = (*RADTAN, 0.01, 0.1, 0.02, 0.003, 1e-3, 2e-4, -1e-3, 3e-4)[:count]
    rays, lens = rays_within(50), Pinhole(*F, distortion)
    expected = cv2.projectPoints(rays, ORIGIN, ORIGIN, K, np.array(distortion or [0.0] * 4))[0][:, 0]
    np.testing.assert_allclose(lens.project(3 * rays), expected, atol=1e-8)
    np.testing.assert_allclose(lens.unproject(expected), rays, atol=1e-8)


def test_kannala_brandt_matches_opencv_in_front_of_the_camera():
    rays, lens = rays_within(89), WIDE[0]
    expected = cv2.fisheye.projectPoints(rays[None], ORIGIN, ORIGIN, K, np.array(lens.k), alpha=0.01)[0][0]
    np.testing.assert_allclose(lens.project(rays), expected, atol=1e-8)


def test_mei_is_an_opencv_pinhole_behind_the_unit_sphere():
    rays = rays_within(115)
    expected = cv2.projectPoints(rays, ORIGIN, np.array([0, 0, 1.8]), K, np.array(RADTAN))[0][:, 0]
    np.testing.assert_allclose(Mei(*F, 1.8, RADTAN).project(rays), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("lens", "radius"),
    [
        (KannalaBrandt(*F), lambda t: t),
        (Mei(*F, 1), lambda t: np.tan(t / 2)),
        (ExtendedUnified(*F, 0.5), lambda t: 2 * np.tan(t / 2)),
        (DoubleSphere(*F, 0, 0.5), lambda t: 2 * np.tan(t / 2)),
        (DoubleSphere(*F, 1, 0.5), lambda t: 2 * np.tan(t / 4)),
        (FieldOfView(*F, 2 * np.arctan(0.5)), lambda t: t / (2 * np.arctan(0.5))),
        (WoodScape(640, 480, (300, 30)), lambda t: t + t * t / 10),
        (OCamCalib(640, 480, (-300, 0, 1 / 1200)), lambda t: 2 * np.tan(t / 2)),
        (OCamCalib(640, 480, (300, 0, -1 / 1200)), lambda t: 2 * np.tan(t / 2)),
    ],
)
@pytest.mark.parametrize("degrees", [0, 30, 90, 130])
def test_classical_projections_hold_behind_the_camera(lens, radius, degrees):
    angle = np.radians(degrees)
    np.testing.assert_allclose(lens.project(ray_at(angle)), [640 + 300 * radius(angle), 480], atol=1e-3)


def test_eucm_matches_its_closed_form_inverse():
    a, b, alpha, beta = 1.3, -1.1, 0.6, 1.1
    r2 = a * a + b * b
    z = (1 - beta * alpha**2 * r2) / (alpha * np.sqrt(1 - (2 * alpha - 1) * beta * r2) + 1 - alpha)
    assert z < 0
    np.testing.assert_allclose(ExtendedUnified(*F, alpha, beta).project([a, b, z]), (K @ [a, b, 1])[:2])


def test_ocamcalib_applies_its_affine_to_row_and_column():
    down, right = np.linalg.solve([[1.001, 0.03], [-0.02, 1]], [900 - 480, 200 - 640])
    ray = [right, down, -np.polyval(OCAM.poly[::-1], np.hypot(right, down))]
    np.testing.assert_allclose(OCAM.project(ray), [200, 900], atol=1e-3)


@pytest.mark.parametrize("lens", WIDE, ids=lambda lens: type(lens).__name__)
def test_unproject_undoes_project_past_90_degrees(lens):
    rays = rays_within(115, 20000).reshape(4, -1, 3)
    np.testing.assert_allclose(lens.unproject(lens.project(rays)), rays, atol=1e-7)


@pytest.mark.parametrize(
    ("lens", "limit"),
    [
        (Pinhole(*F), np.pi / 2),
        (Pinhole(*F, (-1 / 3, 0, 0, 0)), np.pi / 4),
        (KannalaBrandt(*F, (-1 / 12, 0, 0, 0)), 2.0),
        (Mei(*F, 2), np.arccos(-1 / 2)),
        (Mei(*F, 0.5), np.arccos(-0.5)),
        (ExtendedUnified(*F, 0.75), np.arccos(-1 / 3)),
        (DoubleSphere(*F, 0, 0.75), np.arccos(-1 / 3)),
        (WoodScape(640, 480, (400, -100)), 2.0),
        (OCamCalib(640, 480, (-300, 0, -1 / 1200)), np.pi / 4),
    ],
)
def test_a_lens_stops_where_its_image_folds_back(lens, limit):
    assert limit - 0.003 < lens.max_angle <= limit + 1e-9
    assert np.isfinite(lens.project(ray_at(limit - 0.01))).all()
    assert np.isnan(lens.project([ray_at(limit + 0.01), ray_at(np.pi)])).all()


def test_pixels_beyond_the_fold_have_no_ray():
    rays = WoodScape(0, 0, (400, -100)).unproject([[399, 0], [401, 0]])
    assert np.isnan(rays).any(1).tolist() == [False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lens", WIDE, ids=lambda lens: type(lens).__name__)
def test_meaningless_points_give_nan_quietly(lens):
    assert np.isnan(lens.project([[0, 0, 0], [np.nan, 0, 1]])).all()
    assert np.isnan(lens.unproject([[np.nan, 0], [np.inf, 0]])).all()
    assert lens.project(np.empty((0, 3))).shape == (0, 2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Pinhole(0, 1, 0, 0), "focal"),
        (lambda: Pinhole(1, 1, np.nan, 0), "cx"),
        (lambda: KannalaBrandt(*F, (0, 0)), "2 numbers"),
        (lambda: DoubleSphere(*F, 0, 300), "alpha"),
        (lambda: OCamCalib(0, 0, (-300,), (0, 0, 0)), "affine"),
    ],
)
def test_impossible_parameters_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
