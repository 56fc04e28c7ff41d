"""Basalt's calibration.json."""

from collections.abc import Callable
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
    Pinhole,
    pose_from_quaternion,
)
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field, located

_MODELS: dict[str, tuple[Callable[..., Lens], str]] = {
    "ds": (DoubleSphere, "xi alpha"),
    "eucm": (ExtendedUnified, "alpha beta"),
    "ucm": (ExtendedUnified, "alpha"),
    "fov": (FieldOfView, "w"),
    "kb4": (KannalaBrandt, "k1 k2 k3 k4"),
    "pinhole": (Pinhole, ""),
    "pinhole-radtan8": (Pinhole, "k1 k2 p1 p2 k3 k4 k5 k6"),
}


def recognises(document: Field) -> bool:
    return "value0" in document


def read(document: Field, path: Path) -> Calibration:
    root = document["value0"]
    lenses, sizes, poses = (root[key].entries() for key in ("intrinsics", "resolution", "T_imu_cam"))
    if not len(lenses) == len(sizes) == len(poses):
        raise InputError(
            f"it has {len(lenses)} intrinsics, {len(sizes)} resolution and {len(poses)} T_imu_cam entries; "
            "expected one of each per camera"
        )
    cameras = [_camera(f"cam{index}", lens, sizes[index]) for index, lens in enumerate(lenses)]
    return Calibration(cameras, [_pose(pose) for pose in poses])


def _camera(name: str, entry: Field, size: Field) -> Camera:
    model, keys = entry["camera_type"].choice(_MODELS)
    values = entry["intrinsics"]
    projection, own = values.numbers_at("fx fy cx cy"), values.numbers_at(keys)
    as_one_list = keys.startswith("k1")
    with located(name):
        lens = model(*projection, *([own] if as_one_list else own))
    valid_radius = values["rpmax"].number() if "rpmax" in values else 0  # on the plane z = 1; 0 is no limit
    return Camera(name, lens, *size.size(), max_angle=np.arctan(valid_radius) if valid_radius > 0 else np.pi)


def _pose(entry: Field) -> FloatArray:
    return pose_from_quaternion(entry.numbers_at("px py pz"), entry.numbers_at("qx qy qz qw"))
