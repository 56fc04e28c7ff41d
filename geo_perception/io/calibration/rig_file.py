"""This package's own rig file, made to be typed by hand. docs/calibration.md describes it."""

from collections.abc import Callable
from dataclasses import MISSING, asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from geo_perception import geometry
from geo_perception.arrays import FloatArray
from geo_perception.atomic import atomic_write
from geo_perception.errors import InputError
from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, Lens, Rig, pose_from_quaternion, pose_from_rpy
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field, located
from geo_perception.io.calibration.masks import apply_mask, beside
from geo_perception.io.images import write_image

FORMAT_VERSION = 1

_LENSES: dict[str, type[Lens]] = {
    "pinhole": geometry.Pinhole,
    "kannala_brandt": geometry.KannalaBrandt,
    "mei": geometry.Mei,
    "eucm": geometry.ExtendedUnified,
    "double_sphere": geometry.DoubleSphere,
    "fov": geometry.FieldOfView,
    "ocamcalib": geometry.OCamCalib,
    "woodscape": geometry.WoodScape,
}
_INLINE = ("lens", "width", "height")
_ROTATIONS = ("link_rpy_deg", "optical_quaternion_xyzw")
_CAMERA_KEYS = ("name", "calibration", *_INLINE, "position_m", *_ROTATIONS, "fov_deg", "mask", "topic")
_TRUTH = {"true": True, "false": False, "yes": True, "no": False}


def recognises(document: Field) -> bool:
    return document.get("format_version", "cameras") is not None


def read(document: Field, path: Path, load_camera: Callable[[Path], Camera]) -> Calibration:
    version = document["format_version"].integer()
    if version != FORMAT_VERSION:
        advice = "upgrade geo_perception" if version > FORMAT_VERSION else "correct it"
        raise InputError(f"its format_version is {version}, and this release reads {FORMAT_VERSION}; {advice}")
    document.allow_only(("format_version", "body_frame", "cameras"))
    entries = document["cameras"].entries()
    if len(entries) > geometry.rig.MAX_CAMERAS:
        raise InputError(f"it has {len(entries)} cameras; a rig has at most {geometry.rig.MAX_CAMERAS}")
    cameras = [_camera(entry, f"cam{index}", path, load_camera) for index, entry in enumerate(entries)]
    if len(entries) == 1 and not entries[0].get("position_m", *_ROTATIONS):
        return Calibration(cameras)
    body_frame = document["body_frame"].choice(_TRUTH) if "body_frame" in document else True
    return Calibration(cameras, [_pose(entry) for entry in entries], body_frame)


def save_rig(rig: Rig, path: Path | str) -> None:
    """Write a rig file, and each mask as a PNG beside it."""
    path = Path(path)
    poses = rig.rig_from_camera if rig.body_from_rig is None else rig.body_from_rig @ rig.rig_from_camera
    entries = [_entry(camera, pose) for camera, pose in zip(rig.cameras, poses, strict=True)]
    try:
        for index, (camera, entry) in enumerate(zip(rig.cameras, entries, strict=True)):
            if camera.mask is not None:
                entry["mask"] = f"{path.stem}_mask{index}.png"
                write_image(path.with_name(entry["mask"]), camera.mask * np.uint8(255))
        document = {"format_version": FORMAT_VERSION, "body_frame": rig.body_from_rig is not None, "cameras": entries}
        with atomic_write(path) as stream:
            yaml.safe_dump(
                document, stream, encoding="utf-8", allow_unicode=True, sort_keys=False, default_flow_style=None
            )
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}") from None


def _camera(entry: Field, default_name: str, path: Path, load_camera: Callable[[Path], Camera]) -> Camera:
    entry.allow_only(_CAMERA_KEYS)
    name = entry["name"].text() if "name" in entry else default_name
    if "calibration" not in entry:
        camera = Camera(name, _lens(entry["lens"]), entry["width"].integer(), entry["height"].integer())
    elif inline := entry.get(*_INLINE):
        raise InputError(f"{inline.place} stands beside a calibration file; give the file, or lens, width and height")
    else:
        camera = replace(load_camera(beside(path, entry["calibration"])), name=name)
    if fov := entry.get("fov_deg"):
        if fov.number() <= 2 * np.pi:
            raise fov.unexpected("the whole field of view in degrees, such as 200")
        camera = replace(camera, max_angle=np.radians(fov.number()) / 2)
    if topic := entry.get("topic"):
        camera = replace(camera, topic=topic.text())
    return apply_mask(camera, beside(path, entry["mask"])) if "mask" in entry else camera


def _lens(entry: Field) -> Lens:
    model = entry["model"].choice(_LENSES)
    entry.allow_only(["model", *(parameter.name for parameter in fields(model))])
    values: dict[str, Any] = {
        parameter.name: entry[parameter.name].number() if parameter.type is float else entry[parameter.name].numbers()
        for parameter in fields(model)
        if parameter.name in entry or parameter.default is MISSING
    }
    with located(entry.place):
        return model(**values)


def _pose(entry: Field) -> FloatArray:
    position = entry["position_m"].numbers(3)
    angles, quaternion = map(entry.get, _ROTATIONS)
    if angles and not quaternion:
        return pose_from_rpy(position, np.radians(angles.numbers(3))) @ LINK_FROM_OPTICAL
    if quaternion and not angles:
        return pose_from_quaternion(position, quaternion.numbers(4))
    raise InputError(f"{entry.place} needs exactly one of {' and '.join(_ROTATIONS)}")


def _entry(camera: Camera, pose: FloatArray) -> dict[str, Any]:
    model = next(name for name, lens in _LENSES.items() if isinstance(camera.lens, lens))
    parameters = {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(camera.lens).items()}
    entry = {
        "name": camera.name,
        "width": int(camera.width),
        "height": int(camera.height),
        "lens": {"model": model, **parameters},
        "position_m": pose[:3, 3].tolist(),
        "optical_quaternion_xyzw": geometry.quaternion_of(pose).tolist(),
        "fov_deg": float(np.degrees(2 * camera.max_angle)) if camera.max_angle < np.pi else None,
        "topic": camera.topic,
    }
    return {key: value for key, value in entry.items() if value is not None}
