"""Kalibr's camchain, and OpenVINS's dialect of it."""

import logging
import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import (
    Camera,
    DoubleSphere,
    ExtendedUnified,
    FieldOfView,
    KannalaBrandt,
    Lens,
    Mei,
    Pinhole,
)
from geo_perception.geometry.transforms import invert, rigid, rotation_angle
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field, located

logger = logging.getLogger(__name__)

# Two calibrations of one rig differ by less than this; a wrong convention or another rig, by more.
_SAME_RIG_RAD, _SAME_RIG_FRACTION = np.radians(10), 0.25


def recognises(document: Field) -> bool:
    return bool(_camera_names(document))


def read(document: Field, path: Path) -> Calibration:
    names = _camera_names(document)
    cameras = [_camera(name.lower(), document[name]) for name in names]
    return Calibration(cameras, _poses(document, names, path) if len(names) > 1 else None)


def _camera_names(document: Field) -> list[str]:
    return sorted((name for name in document.names() if re.fullmatch(r"(?i)cam\d{1,3}", name)), key=_number)


def _number(name: str) -> int:
    return int(name[3:])


def _camera(name: str, entry: Field) -> Camera:
    model = entry["camera_model"].choice({"pinhole": _pinhole, "omni": _omni, "eucm": _eucm, "ds": _double_sphere})
    topic = entry.get("rostopic")
    with located(name):
        lens = model(Field(entry.value))
    return Camera(name, lens, *entry["resolution"].size(), topic=topic.text() if topic else None)


def _pinhole(entry: Field) -> Lens:
    fx, fy, cx, cy = entry["intrinsics"].numbers(4)
    model, coefficients = _distortion(entry, "radtan", "equidistant", "fov")
    if model == "equidistant":
        return KannalaBrandt(fx, fy, cx, cy, coefficients)
    if model == "fov":
        return FieldOfView(fx, fy, cx, cy, coefficients[0])
    return Pinhole(fx, fy, cx, cy, coefficients)


def _omni(entry: Field) -> Lens:
    xi, fx, fy, cx, cy = entry["intrinsics"].numbers(5)
    return Mei(fx, fy, cx, cy, xi, _distortion(entry, "radtan")[1])


def _eucm(entry: Field) -> Lens:
    alpha, beta, fx, fy, cx, cy = entry["intrinsics"].numbers(6)
    _distortion(entry)
    return ExtendedUnified(fx, fy, cx, cy, alpha, beta)


def _double_sphere(entry: Field) -> Lens:
    xi, alpha, fx, fy, cx, cy = entry["intrinsics"].numbers(6)
    _distortion(entry)
    return DoubleSphere(fx, fy, cx, cy, xi, alpha)


def _distortion(entry: Field, *allowed: str) -> tuple[str, tuple[float, ...]]:
    """The model, which is one of `allowed` or none, and its coefficients."""
    given = entry.get("distortion_coeffs")
    if not allowed and not (given and any(given.numbers())):
        return "none", ()
    spellings = {"radial-tangential": "radtan", "plumb_bob": "radtan", "equi": "equidistant"}
    options = {name: name for name in (*allowed, "none")} | {a: b for a, b in spellings.items() if b in allowed}
    model = entry["distortion_model"].choice(options)
    if model != "none":
        return model, entry["distortion_coeffs"].numbers(
            *{"radtan": (4, 5, 8), "equidistant": (4,), "fov": (1,)}[model]
        )
    if given and any(given.numbers()):
        raise InputError("distortion_model is none but distortion_coeffs are not zero; correct one of them")
    return model, ()


def _poses(document: Field, names: list[str], path: Path) -> list[FloatArray] | None:
    """The chain comes first: it is measured between the cameras, while each T_cam_imu has an error of its own."""
    chain = [_transform(document[b], "T_cn_cnm1") if _number(b) == _number(a) + 1 else None for a, b in pairwise(names)]
    imu = [_imu_from_camera(document[name]) for name in names]
    links, imu_from_camera = [link for link in chain if link is not None], [pose for pose in imu if pose is not None]
    if len(imu_from_camera) == len(names):
        if len(links) < len(chain):
            return imu_from_camera
        if not all(_agreement(links, imu_from_camera)):
            return _reconcile(links, imu_from_camera, names, path)
    if len(links) == len(chain):
        poses: list[FloatArray] = [np.eye(4)]
        for camera_from_previous in links:
            poses.append(poses[-1] @ invert(camera_from_previous))
        return poses
    if not links and not imu_from_camera:
        return None
    sources = zip(names[1:], chain, strict=True) if links else zip(names, imu, strict=True)
    lacking = next(name for name, source in sources if source is None)
    raise InputError(
        f"{lacking} has no pose; expected T_cn_cnm1 from the camera before it, or T_cam_imu in every camera"
    )


def _transform(entry: Field, key: str) -> FloatArray | None:
    found = entry.get(key)
    return rigid(found.transform(), found.place) if found else None


def _imu_from_camera(entry: Field) -> FloatArray | None:
    camera_from_imu = _transform(entry, "T_cam_imu")
    return _transform(entry, "T_imu_cam") if camera_from_imu is None else invert(camera_from_imu)


def _agreement(links: list[FloatArray], imu_from_camera: list[FloatArray]) -> list[bool]:
    """For each link of the chain, whether the poses on the IMU say the same."""
    agreement = []
    for link, (previous, pose) in zip(links, pairwise(imu_from_camera), strict=True):
        gap = invert(previous) @ pose @ link
        slack_m = _SAME_RIG_FRACTION * np.linalg.norm(link[:3, 3]) + 0.005
        agreement.append(bool(rotation_angle(gap) < _SAME_RIG_RAD and np.linalg.norm(gap[:3, 3]) < slack_m))
    return agreement


def _reconcile(links: list[FloatArray], poses: list[FloatArray], names: list[str], path: Path) -> list[FloatArray]:
    """Some estimators keep the camera's pose on the IMU under the name T_cam_imu, which means its inverse."""
    as_written, inverted = _agreement(links, poses), [invert(pose) for pose in poses]
    if any(as_written) or not any(_agreement(links, inverted)):
        raise InputError(
            f"T_cn_cnm1 and T_cam_imu put {names[1 + as_written.index(False)]} in different places; "
            "check that both are in metres, or delete the wrong one from every camera"
        )
    logger.warning(
        "%s: T_cam_imu contradicts T_cn_cnm1 unless it is read the other way round, as T_imu_cam. "
        "Using it that way and ignoring T_cn_cnm1; check the baselines",
        path,
    )
    return inverted
