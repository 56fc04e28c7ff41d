"""OmniMVS's config.yaml: OCamCalib lenses, posed in a body frame with x right, y down and z forward."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, pose_from_rotation_vector
from geo_perception.io.calibration import ocamcalib
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field
from geo_perception.io.calibration.masks import apply_mask, beside

logger = logging.getLogger(__name__)


def recognises(document: Field) -> bool:
    cameras = document.get("cameras")
    entries = cameras.entries() if cameras and isinstance(cameras.value, list) else []
    return any(entry.get("poly", "inv_poly", "cam_id") for entry in entries)


def read(document: Field, path: Path) -> Calibration:
    cameras, poses, absent = [], [], []
    for number, entry in enumerate(document["cameras"].entries(), 1):
        camera = _camera(entry, number)
        if mask := entry.get("invalid_mask"):
            if beside(path, mask).exists():
                camera = apply_mask(camera, beside(path, mask), white_is_usable=False)
            else:
                absent.append(mask.text())
        pose = entry["pose"].numbers(6)
        cameras.append(camera)
        poses.append(LINK_FROM_OPTICAL @ pose_from_rotation_vector(pose[3:], pose[:3]))
    if absent:
        logger.warning("%s names masks that are absent (%s); going on without them", path, ", ".join(absent))
    return Calibration(cameras, poses, body_frame=True)


def _camera(entry: Field, number: int) -> Camera:
    if "model" in entry:
        entry["model"].choice({"ocam": None})
    number = entry["cam_id"].integer() if "cam_id" in entry else number
    camera = ocamcalib.camera(entry["img_dir"].text().rstrip("/") if "img_dir" in entry else f"cam{number}", entry)
    return replace(camera, max_angle=np.radians(entry["max_fov"].number()) / 2) if "max_fov" in entry else camera
