"""Mask images, which hide the robot's own body."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from geo_perception.errors import InputError
from geo_perception.geometry import Camera, Rig
from geo_perception.io.calibration.fields import Field, located
from geo_perception.io.folders import camera_folders
from geo_perception.io.images import read_image

logger = logging.getLogger(__name__)


def with_masks(rig: Rig, folder: Path | str) -> Rig:
    """Add the masks found as `<camera>/mask.png` or `<camera>.png`; white is usable. With none, `rig` is returned."""
    return _with_files(rig, Path(folder), ("{}/mask.png", "{}.png"))


def with_masks_in_camera_folders(rig: Rig, folder: Path) -> Rig:
    """Only `<camera>/mask.png`: beside a calibration, `<camera>.png` is more likely a photograph."""
    return _with_files(rig, folder, ("{}/mask.png",))


def apply_mask(camera: Camera, path: Path, *, white_is_usable: bool = True) -> Camera:
    image = read_image(path)
    level = image.max(-1) if image.ndim == 3 else image
    white = level > level.max() // 2  # relative, so that masks of 0 and 1 work too
    usable = white if white_is_usable else ~white
    with located(path):
        if not usable.any():
            raise InputError(
                f"the mask hides all of {camera.name}; usable is {'white' if white_is_usable else 'black'}"
            )
        logger.info("%s masks %.0f%% of %s", path, 100 * (1 - usable.mean()), camera.name)
        return camera.masked(usable)


def beside(path: Path, name: Field) -> Path:
    """The file that a calibration names, relative to that calibration."""
    return path.parent / name.text().replace("\\", "/")


def _with_files(rig: Rig, folder: Path, patterns: tuple[str, ...]) -> Rig:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder} to take masks from")
    names = [camera.name for camera in rig.cameras]
    if any(folder.glob("*/mask.png")):
        with suppress(InputError):  # a mask among a camera's images is that camera's, whatever the folder is named
            names = [sub.name for sub in camera_folders(folder, rig)]
    cameras = []
    for camera, name in zip(rig.cameras, names, strict=True):
        for pattern in patterns:
            path = folder / pattern.format(name if "/" in pattern else camera.name)
            camera = apply_mask(camera, path) if path.exists() else camera
        cameras.append(camera)
    return rig if tuple(cameras) == rig.cameras else replace(rig, cameras=tuple(cameras))
