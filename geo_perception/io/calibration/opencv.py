"""OpenCV FileStorage with a camera matrix: one camera, or a stereo pair with R and T.

ROS's camera_info YAML has the same layout. OpenCV fixes no key names, so the usual ones are all read.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import Camera, KannalaBrandt, Lens, Mei, Pinhole
from geo_perception.geometry.transforms import invert, pose_from_matrix, pose_from_rotation_vector, rigid
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field

logger = logging.getLogger(__name__)

IS_FISHEYE = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", "none"), False),
    **dict.fromkeys(("equidistant", "fisheye", "kannala_brandt"), True),
}
_MATRIX = ("camera_matrix", "cameraMatrix", "K", "M", "mtx", "intrinsic_matrix")
_DISTORTION = ("distortion_coefficients", "dist_coeffs", "distCoeffs", "D", "dist", "distortion_coeffs")
_SIDES = (("1", "_1", "_left", "L", "_l"), ("2", "_2", "_right", "R", "_r"))

# No real lens has tangential distortion this large.
_MAX_TANGENTIAL = 0.01
# A perspective model that spans more than this needs a strongly negative k1; a fisheye's k1 is small.
_WIDE_RAD, _BARREL_K1 = np.radians(100), -0.15


def recognises(document: Field) -> bool:
    return document.get(*_MATRIX, *_DISTORTION, *_keys(_MATRIX, _SIDES[0])) is not None


def read(document: Field, path: Path) -> Calibration:
    if document.get(*_keys(_MATRIX, _SIDES[0])):
        cameras = [_camera(f"cam{index}", document, side, path) for index, side in enumerate(_SIDES)]
        has_pose = document.get("R", "T") is not None
        return Calibration(cameras, [np.eye(4), invert(_right_from_left(document))] if has_pose else None)
    name = document["camera_name"].text() if "camera_name" in document else path.stem
    return Calibration([_camera(name, document, ("",), path)])


def lens_from_matrix(matrix: Sequence[float], coefficients: Sequence[float], *, fisheye: bool) -> Lens:
    """From a row-major 3x3 camera matrix and OpenCV's distortion coefficients."""
    fx, skew, cx, below, fy, cy, *last_row = matrix
    if fx == 0:
        raise InputError("the camera is not calibrated: its camera matrix starts with 0; calibrate it first")
    if not np.allclose([below, *last_row], (0, 0, 0, 1)):
        raise InputError(f"the camera matrix ends with {last_row}; expected 0, 0, 1 (is it transposed?)")
    # Drivers pad the coefficients with zeros; the last two of OpenCV's 14 are the sensor's tilt.
    count = 4 if fisheye else 12
    if any(coefficients[count:]):
        raise InputError(f"there are {len(coefficients)} distortion coefficients; this model takes up to {count}")
    if fisheye:
        return KannalaBrandt(fx, fy, cx, cy, tuple(coefficients[:count]) or (0, 0, 0, 0), skew=skew / fx)
    return Pinhole(fx, fy, cx, cy, coefficients[:count], skew=skew / fx)


def _keys(names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    return [name + suffix for name in names for suffix in suffixes]


def _camera(name: str, document: Field, side: Sequence[str], path: Path) -> Camera:
    matrix = document.first(*_keys(_MATRIX, side)).numbers(9)
    coefficients = document.first(*_keys(_DISTORTION, side)).numbers()
    width, height = _size(document)
    if xi := document.get(*_keys(["xi"], side)):  # cv::omnidir
        plain = lens_from_matrix(matrix, (), fisheye=False)
        value = xi.number() if isinstance(xi.value, str) else xi.numbers(1)[0]
        mei = Mei(plain.fx, plain.fy, plain.cx, plain.cy, value, coefficients)
        return Camera(name, replace(mei, skew=plain.skew), width, height)
    fisheye = _stated_fisheye(document)
    if fisheye is None:
        fisheye = len(coefficients) == 4 and _must_be_fisheye(matrix[0], coefficients, width, path)
    return Camera(name, lens_from_matrix(matrix, coefficients, fisheye=fisheye), width, height)


def _size(document: Field) -> tuple[int, int]:
    if size := document.get("resolution", "image_size", "imageSize", "cameraResolution", "size", "DIM"):
        return size.size()
    return document.first("image_width", "width").integer(), document.first("image_height", "height").integer()


def _stated_fisheye(document: Field) -> bool | None:
    if model := document.get("distortion_model"):
        return model.choice(IS_FISHEYE)
    if flag := document.get("fisheye_model"):  # OpenCV's calibration tutorial
        return bool(flag.integer())
    return None


def _must_be_fisheye(fx: float, coefficients: Sequence[float], width: int, path: Path) -> bool:
    """Four coefficients fit both models, so go on only when they make no sense for a perspective lens."""
    k1, _, p1, p2 = coefficients
    too_wide = 2 * np.arctan2(width / 2, fx) > _WIDE_RAD and k1 > _BARREL_K1 and any(coefficients)
    if not too_wide and max(abs(p1), abs(p2)) <= _MAX_TANGENTIAL:
        raise InputError(
            "its 4 distortion coefficients could be fisheye or radial-tangential; "
            "add the line `distortion_model: fisheye` or `distortion_model: radtan`"
        )
    logger.warning(
        "%s names no distortion model; reading it as OpenCV's fisheye, since its 4 coefficients don't suit a "
        "perspective lens. Add `distortion_model: fisheye` (or radtan) to settle it",
        path,
    )
    return True


def _right_from_left(document: Field) -> FloatArray:
    rotation, translation = document["R"].numbers(9, 3), document["T"].numbers(3)
    if len(rotation) == 3:
        return pose_from_rotation_vector(translation, rotation)
    return rigid(pose_from_matrix(translation, np.reshape(rotation, (3, 3))), "R")
