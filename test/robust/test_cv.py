"""`robust.cv` against OpenCV itself, on the same calls."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from two_views import CAMERA, pair, sampson

from geo_perception.errors import InputError
from geo_perception.robust import cv

H, F, E = "findHomography", "findFundamentalMat", "findEssentialMat"
PLANE, SCENE = pair(0, planar=1), pair(0)
OTHER, DISTORTION = np.array([[600.0, 0, 600], [0, 620, 400], [0, 0, 1]]), np.array([-0.1, 0.02, 0.001, -0.002, 0])
PARAMS = cv2.UsacParams()


def both(name, *args, **kwargs):
    """Our answer, once it is seen to have the form of OpenCV's."""
    ours, theirs = (getattr(module, name)(*args, **kwargs) for module in (cv, cv2))
    assert [x is None or (x.shape, x.dtype) for x in ours] == [x is None or (x.shape, x.dtype) for x in theirs]
    return ours


def assert_marks_the_true_matches(mask, scene):
    assert set(np.unique(mask)) == {0, 1}
    assert np.mean(mask.ravel() == scene.true) > 0.97


def assert_recovers_the_pose(matrix, mask, scene):
    count, R, t, _ = cv2.recoverPose(matrix, scene.x1, scene.x2, CAMERA, mask=mask)
    assert count > 0.95 * scene.true.sum()
    np.testing.assert_allclose(R, scene.R, atol=0.005)
    np.testing.assert_allclose(t.ravel(), scene.t, atol=0.02)


def test_the_constants_are_opencvs():
    ours = {name: value for name, value in vars(cv).items() if name.isupper() and name[0] not in "_"}
    assert ours == {name: getattr(cv2, name) for name in ours}
    assert {name for name in dir(cv2) if name.startswith(("USAC_", "FM_"))} <= ours.keys()
    assert vars(cv.UsacParams()) == {"threshold": PARAMS.threshold, "sampler": PARAMS.sampler}


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        *(((method,), {}) for method in (cv.RANSAC, cv.LMEDS, cv.RHO, cv.USAC_MAGSAC, cv.USAC_PROSAC)),
        ((cv.RANSAC, 5, None, 500, 0.9), {}),
        ((cv.RANSAC, 0), {}),
        ((cv.RANSAC, None), {}),
        ((), {"method": cv.RANSAC, "ransacReprojThreshold": 2.0, "maxIters": 500, "confidence": 0.9, "mask": None}),
        ((PARAMS,), {}),
        ((), {"params": PARAMS}),
    ],
)
def test_each_call_for_a_homography(args, kwargs):
    matrix, mask = both(H, PLANE.x1, PLANE.x2, *args, **kwargs)
    assert matrix[2, 2] == 1
    assert PLANE.transfer_error_px(matrix) < 0.5
    assert_marks_the_true_matches(mask, PLANE)


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ((), {}),
        *(((method,), {}) for method in (0, cv.FM_7POINT, cv.FM_LMEDS, cv.USAC_ACCURATE)),
        ((cv.FM_RANSAC, 1, 0.99, 500), {}),
        ((cv.FM_RANSAC, 1, 0.99, 500, None), {}),
        ((cv.FM_RANSAC, 1, 0.99, None), {}),
        ((cv.FM_RANSAC, 1, 0.99, np.zeros((400, 1), np.uint8)), {}),
        ((), {"method": cv.FM_RANSAC, "ransacReprojThreshold": 1.0, "confidence": 0.9, "maxIters": 500}),
        ((PARAMS,), {}),
    ],
)
def test_each_call_for_a_fundamental_matrix(args, kwargs):
    matrix, mask = both(F, SCENE.x1, SCENE.x2, *args, **kwargs)
    assert matrix[2, 2] == 1
    assert SCENE.epipolar_error_px(matrix) < 0.3
    assert_marks_the_true_matches(mask, SCENE)


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ((CAMERA,), {}),
        ((CAMERA, cv.RANSAC, 0.999, 1.0, 500, None), {}),
        ((CAMERA, cv.RANSAC, 0.999, 1.0, None), {}),
        ((), {"cameraMatrix": CAMERA, "method": cv.USAC_MAGSAC, "prob": 0.9, "threshold": 1.5, "maxIters": 500}),
        ((800, (640, 360), cv.RANSAC, 0.999, 1.0), {}),
        ((), {"focal": 800.0, "pp": (640, 360), "method": cv.LMEDS}),
        ((CAMERA, None, CAMERA, None), {}),
        ((CAMERA, np.zeros(5), CAMERA, np.zeros((1, 4)), cv.RANSAC, 0.999, 1.0, None), {}),
        ((), {"cameraMatrix1": CAMERA, "distCoeffs1": None, "cameraMatrix2": CAMERA, "distCoeffs2": None}),
        ((CAMERA, CAMERA, None, None, PARAMS), {}),
        ((CAMERA, CAMERA), {"dist_coeff1": None, "dist_coeff2": None, "params": PARAMS}),
    ],
)
def test_each_call_for_an_essential_matrix_suits_recover_pose(args, kwargs):
    matrix, mask = both(E, SCENE.x1, SCENE.x2, *args, **kwargs)
    np.testing.assert_allclose(np.linalg.svd(matrix)[1], [0.5**0.5, 0.5**0.5, 0], atol=1e-9)
    assert_marks_the_true_matches(mask, SCENE)
    assert_recovers_the_pose(matrix, mask, SCENE)


@pytest.mark.parametrize("kwargs", [{"threshold": 1 / 800}, {"method": cv.LMEDS}])
def test_with_no_camera_the_points_are_normalised(kwargs):
    x1, x2 = ((x - CAMERA[:2, 2]) / 800 for x in (SCENE.x1, SCENE.x2))
    assert_recovers_the_pose(*both(E, x1, x2, **kwargs), SCENE)


@pytest.mark.parametrize("cameras", [(CAMERA, None, OTHER, DISTORTION), (CAMERA, OTHER, None, DISTORTION, PARAMS)])
def test_each_camera_is_undistorted_with_its_own_lens(cameras):
    rays = np.c_[SCENE.x2, np.ones(400)] @ np.linalg.inv(CAMERA).T
    seen = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), OTHER, DISTORTION)[0]
    assert_recovers_the_pose(*both(E, SCENE.x1[:, None], seen, *cameras), SCENE)


def test_the_threshold_decides_the_mask():
    params = cv.UsacParams(threshold=0.3)
    for matrix, mask in (cv.findFundamentalMat(SCENE.x1, SCENE.x2, *args) for args in ([cv.RANSAC, 0.3], [params])):
        assert (mask.ravel() == (sampson(matrix, SCENE.x1, SCENE.x2) <= 0.3)).all()


def test_plain_fits_agree_with_opencvs_and_keep_every_match():
    plane, scene = pair(1, outliers=0, planar=1), pair(1, outliers=0)
    matrix, mask = both(H, plane.x1, plane.x2, 0, 0.1)
    np.testing.assert_allclose(matrix, cv2.findHomography(plane.x1, plane.x2)[0], rtol=1e-3)
    assert mask.all()
    matrix, mask = both(F, scene.x1, scene.x2, cv.FM_8POINT, 0.1)
    theirs = cv2.findFundamentalMat(scene.x1, scene.x2, cv.FM_8POINT)[0]
    assert np.square(sampson(matrix, scene.x1, scene.x2)).sum() <= np.square(sampson(theirs, scene.x1, scene.x2)).sum()
    assert mask.all()


@pytest.mark.parametrize("method", [0, cv.RANSAC])
def test_four_corners_give_their_exact_homography(method):
    x1, x2 = np.float32([[0, 0], [100, 0], [100, 80], [0, 80]]), np.float32([[5, 9], [120, 2], [90, 99], [-4, 70]])
    matrix, mask = both(H, x1, x2, method)
    np.testing.assert_allclose(matrix, cv2.getPerspectiveTransform(x1, x2), rtol=1e-5)
    assert mask.all()


def test_eight_matches_are_enough_for_the_eight_point_method():
    scene = pair(2, 8, 0, noise=0)
    assert scene.epipolar_error_px(both(F, scene.x1, scene.x2, cv.FM_8POINT)[0]) < 0.01


@pytest.mark.parametrize(
    "layout",
    [
        lambda x: x.astype(np.float32).reshape(-1, 1, 2),
        lambda x: x[None],
        lambda x: x.round().astype(np.int32),
        lambda x: 2 * np.c_[x, np.ones(len(x))],
    ],
)
def test_opencvs_layouts_of_points_work(layout):
    assert PLANE.transfer_error_px(both(H, layout(PLANE.x1), layout(PLANE.x2), cv.RANSAC)[0]) < 1


def test_a_given_mask_is_filled_and_not_read():
    given = np.zeros((400, 1), np.uint8)
    assert cv.findHomography(PLANE.x1, PLANE.x2, cv.RANSAC, 3, given)[1] is given
    assert_marks_the_true_matches(given, PLANE)


@pytest.mark.parametrize(("name", "args"), [(H, [0]), (H, [cv.RANSAC]), (F, []), (E, [CAMERA, cv.USAC_MAGSAC])])
def test_failure_is_none_and_a_mask_of_zeros(name, args):
    matrix, mask = both(name, np.ones((20, 2)), np.ones((20, 2)), *args)
    assert matrix is None
    assert not mask.any()


def test_too_few_matches_give_no_mask_for_f_and_e():
    assert both(F, SCENE.x1[:6], SCENE.x2[:6]) == both(E, SCENE.x1[:4], SCENE.x2[:4], CAMERA) == (None, None)
    assert both(F, np.empty((0, 2)), np.empty((0, 2))) == (None, None)


def test_where_opencv_stacks_several_solutions_we_give_none():
    assert cv.findFundamentalMat(SCENE.x1[:7], SCENE.x2[:7], cv.FM_7POINT) == (None, None)
    assert cv.findEssentialMat(SCENE.x1[:5], SCENE.x2[:5], CAMERA) == (None, None)


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        (H, (SCENE.x1, SCENE.x2[1:]), "400 points"),
        (H, (SCENE.x1.T, SCENE.x2.T), "shape"),
        (H, (SCENE.x1, SCENE.x2, 99), "method is 99"),
        (F, (SCENE.x1, SCENE.x2, "RANSAC"), "overloads"),
        (E, (SCENE.x1, SCENE.x2, CAMERA[:2]), "cameraMatrix has the shape"),
        (E, (SCENE.x1, SCENE.x2, CAMERA, np.zeros(3), CAMERA, None), "3 distortion"),
    ],
)
def test_what_opencv_refuses_is_refused_with_its_cause(name, args, cause):
    with pytest.raises(cv2.error):
        getattr(cv2, name)(*args)
    with pytest.raises(InputError, match=cause):
        getattr(cv, name)(*args)


def test_importing_it_loads_neither_opencv_nor_torch():
    code = "import sys; from geo_perception.robust import cv; assert not {'cv2', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
