"""OpenCV's three estimators with their arguments and return values, so that changing one import replaces them.

Every robust method runs the same search. It stops by itself, so confidences and iteration limits are ignored.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import ByteArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.robust.api import find_essential, find_fundamental, find_homography
from geo_perception.robust.fit import Fit, Status
from geo_perception.robust.matches import inverse_intrinsics, numbers

FM_7POINT, FM_8POINT = 1, 2
LMEDS = FM_LMEDS = 4
RANSAC = FM_RANSAC = 8
RHO = 16
USAC_DEFAULT, USAC_PARALLEL, USAC_FM_8PTS, USAC_FAST, USAC_ACCURATE, USAC_PROSAC, USAC_MAGSAC = range(32, 39)
SAMPLING_UNIFORM, SAMPLING_PROGRESSIVE_NAPSAC, SAMPLING_NAPSAC, SAMPLING_PROSAC = range(4)

Answer = tuple[FloatArray | None, ByteArray | None]  # the matrix (3, 3) and the mask (N, 1)

_HOMOGRAPHY_METHODS = (0, LMEDS, RANSAC, RHO, *range(USAC_DEFAULT, USAC_MAGSAC + 1))
_THRESHOLD_PX = 3.0  # for H and F, also in place of one that isn't positive
_LMEDS_THRESHOLD_RAD = 0.003


@dataclass
class UsacParams:
    """Stands in for `cv2.UsacParams`, which works too. Other attributes may be set, and are ignored."""

    threshold: float = 1.5
    sampler: int = SAMPLING_UNIFORM


def findHomography(*args: Any, **kwargs: Any) -> Answer:
    """(srcPoints, dstPoints[, method[, ransacReprojThreshold[, mask[, maxIters[, confidence]]]]])
    (srcPoints, dstPoints, params[, mask])
    """
    return _overloaded("findHomography", (_homography, _homography_usac), args, kwargs)


def findFundamentalMat(*args: Any, **kwargs: Any) -> Answer:
    """(points1, points2[, method[, ransacReprojThreshold[, confidence[, maxIters][, mask]]]])
    (points1, points2, params[, mask])
    """
    return _overloaded("findFundamentalMat", (_fundamental, _fundamental_short, _fundamental_usac), args, kwargs)


def findEssentialMat(*args: Any, **kwargs: Any) -> Answer:
    """(points1, points2, cameraMatrix[, method[, prob[, threshold[, maxIters[, mask]]]]])
    (points1, points2[, focal[, pp[, method[, prob[, threshold[, maxIters[, mask]]]]]]])
    (points1, points2, cameraMatrix1, distCoeffs1, cameraMatrix2, distCoeffs2[, method[, prob[, threshold[, mask]]]])
    (points1, points2, cameraMatrix1, cameraMatrix2, dist_coeff1, dist_coeff2, params[, mask])
    """
    overloads = (_essential_focal, _essential, _essential_two_cameras, _essential_usac)
    return _overloaded("findEssentialMat", overloads, args, kwargs)


def _homography(
    srcPoints: ArrayLike,
    dstPoints: ArrayLike,
    method: int = 0,
    ransacReprojThreshold: float = _THRESHOLD_PX,
    mask: Any = None,
    maxIters: int = 0,
    confidence: float = 0,
) -> Answer:
    if method not in _HOMOGRAPHY_METHODS:
        raise InputError(f"method is {method}; expected 0, RANSAC, LMEDS, RHO or one of USAC_*")
    fit = _in_pixels(find_homography, srcPoints, dstPoints, ransacReprojThreshold, method, plain=method == 0)
    return fit.model, _mask(fit, mask, everything=method == 0)


def _homography_usac(srcPoints: ArrayLike, dstPoints: ArrayLike, params: UsacParams, mask: Any = None) -> Answer:
    return _homography(srcPoints, dstPoints, _method_of(params), params.threshold, mask)


def _fundamental(
    points1: ArrayLike,
    points2: ArrayLike,
    method: int = FM_RANSAC,
    ransacReprojThreshold: float = _THRESHOLD_PX,
    confidence: float = 0,
    maxIters: int = 0,
    mask: Any = None,
) -> Answer:
    plain = method == FM_8POINT
    fit = _in_pixels(find_fundamental, points1, points2, ransacReprojThreshold, method, plain)
    F = fit.model
    if F is not None and abs(F[2, 2]) > np.finfo(np.float32).eps:
        F = F / F[2, 2]
    return F, None if fit.status is Status.TOO_FEW_POINTS else _mask(fit, mask, everything=plain)


def _fundamental_short(
    points1: ArrayLike, points2: ArrayLike, method: int, ransacReprojThreshold: float, confidence: float, mask: Any
) -> Answer:
    return _fundamental(points1, points2, method, ransacReprojThreshold, mask=mask)


def _fundamental_usac(points1: ArrayLike, points2: ArrayLike, params: UsacParams, mask: Any = None) -> Answer:
    return _fundamental(points1, points2, _method_of(params), params.threshold, mask=mask)


def _essential(
    points1: ArrayLike,
    points2: ArrayLike,
    cameraMatrix: ArrayLike,
    method: int = RANSAC,
    prob: float = 0,
    threshold: float = 1.0,
    maxIters: int = 0,
    mask: Any = None,
) -> Answer:
    x1, x2 = _pixels(points1), _pixels(points2)
    camera = _camera(cameraMatrix, "cameraMatrix")
    if method == LMEDS:  # which takes no threshold, so with normalised points the default would let everything in
        threshold = min(threshold, _LMEDS_THRESHOLD_RAD * camera[0, 0])
    fit = find_essential(x1, x2, camera, None, threshold, _scores(x1, method))
    E = None if fit.model is None else fit.model / np.linalg.norm(fit.model)
    return E, None if fit.status is Status.TOO_FEW_POINTS else _mask(fit, mask, everything=False)


def _essential_focal(
    points1: ArrayLike,
    points2: ArrayLike,
    focal: float = 1.0,
    pp: ArrayLike = (0.0, 0.0),
    method: int = RANSAC,
    prob: float = 0,
    threshold: float = 1.0,
    maxIters: int = 0,
    mask: Any = None,
) -> Answer:
    centre = numbers(pp, "pp").ravel()
    if len(centre) != 2:
        raise InputError(f"pp is {centre.tolist()}; expected the principal point's x and y")
    camera = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
    return _essential(points1, points2, camera, method, threshold=threshold, mask=mask)


def _essential_two_cameras(
    points1: ArrayLike,
    points2: ArrayLike,
    cameraMatrix1: ArrayLike,
    distCoeffs1: ArrayLike,
    cameraMatrix2: ArrayLike,
    distCoeffs2: ArrayLike,
    method: int = RANSAC,
    prob: float = 0,
    threshold: float = 1.0,
    mask: Any = None,
) -> Answer:
    """As in OpenCV, the threshold is in the pixels of the mean of the two cameras."""
    K1, K2 = _camera(cameraMatrix1, "cameraMatrix1"), _camera(cameraMatrix2, "cameraMatrix2")
    mean = (K1 + K2) / 2
    x1, x2 = _undistorted(points1, K1, distCoeffs1, mean), _undistorted(points2, K2, distCoeffs2, mean)
    return _essential(x1, x2, mean, method, threshold=threshold, mask=mask)


def _essential_usac(
    points1: ArrayLike,
    points2: ArrayLike,
    cameraMatrix1: ArrayLike,
    cameraMatrix2: ArrayLike,
    dist_coeff1: ArrayLike,
    dist_coeff2: ArrayLike,
    params: UsacParams,
    mask: Any = None,
) -> Answer:
    cameras = cameraMatrix1, dist_coeff1, cameraMatrix2, dist_coeff2
    return _essential_two_cameras(points1, points2, *cameras, _method_of(params), threshold=params.threshold, mask=mask)


def _overloaded(
    name: str, overloads: tuple[Callable[..., Answer], ...], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Answer:
    """Call the first overload whose names and annotations suit the arguments."""
    for overload in overloads:
        signature = _signature(overload)
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError:
            continue
        kinds = {key: signature.parameters[key].annotation for key in given}
        if all(_suits(value, kinds[key]) for key, value in given.items()):
            return overload(**{key: v for key, v in given.items() if v is not None or kinds[key] not in (int, float)})
    found = [type(value).__name__ for value in args] + [f"{key}={type(v).__name__}" for key, v in kwargs.items()]
    raise InputError(f"{name}({', '.join(found)}) is none of OpenCV's overloads; see help({name})")


_signature = cache(inspect.signature)


def _suits(value: Any, annotation: Any) -> bool:
    is_number = np.isscalar(value) and not isinstance(value, str)
    if annotation in (int, float):
        return is_number or value is None  # which stands for the default
    if annotation is UsacParams:
        return hasattr(value, "threshold")
    return not is_number and not hasattr(value, "threshold")


def _in_pixels(
    find: Callable[..., Fit], points1: ArrayLike, points2: ArrayLike, threshold: float, method: int, plain: bool
) -> Fit:
    x1, x2 = _pixels(points1), _pixels(points2)
    threshold = _THRESHOLD_PX if threshold <= 0 else threshold
    return find(x1, x2, threshold, _scores(x1, method), method="least_squares" if plain else "ranked")


def _pixels(points: ArrayLike) -> FloatArray:
    """(N, 2) from any of OpenCV's layouts, homogeneous ones too."""
    array = numbers(points, "a list of points")
    if array.ndim == 3 and 1 in array.shape[:2]:
        array = array.reshape(array.shape[0] * array.shape[1], array.shape[2])
    if array.size and array.shape[1:] not in ((2,), (3,)):
        raise InputError(f"the points have the shape {array.shape}; expected (N, 2), (N, 1, 2), or 3 in place of 2")
    with np.errstate(divide="ignore", invalid="ignore"):  # a point at infinity is an outlier
        return array[:, :2] / array[:, 2:] if array.shape[1:] == (3,) else array.reshape(-1, 2)


def _camera(matrix: ArrayLike, name: str) -> FloatArray:
    inverse_intrinsics(matrix, name)  # for its checks
    return numbers(matrix, name)


def _undistorted(points: ArrayLike, camera: FloatArray, distortion: ArrayLike | None, ideal: FloatArray) -> FloatArray:
    import cv2  # slow to load, and no other overload needs it

    pixels = np.ascontiguousarray(_pixels(points))
    coefficients = numbers(() if distortion is None else distortion, "the distortion").ravel()
    if len(coefficients) not in (0, 4, 5, 8, 12, 14):
        raise InputError(f"there are {len(coefficients)} distortion coefficients; expected 4, 5, 8, 12, 14 or None")
    return _pixels(cv2.undistortPoints(pixels[:, None], camera, coefficients, P=ideal)) if len(pixels) else pixels


def _method_of(params: UsacParams) -> int:
    return USAC_PROSAC if params.sampler == SAMPLING_PROSAC else USAC_DEFAULT


def _scores(points: FloatArray, method: int) -> FloatArray | None:
    """PROSAC's callers have put the best matches first."""
    return -np.arange(len(points), dtype=float) if method == USAC_PROSAC else None


def _mask(fit: Fit, given: Any, everything: bool) -> ByteArray:
    """As in OpenCV, a given mask is only an output, and is filled if it has the result's shape and type."""
    mask = (fit.inliers | (everything and fit.model is not None)).astype(np.uint8)[:, None]
    if isinstance(given, np.ndarray) and (given.shape, given.dtype) == (mask.shape, mask.dtype):
        given[:] = mask
        return given
    return mask
