"""OmniThings, OmniHouse, Sunny, Cloudy and Sunset, in the layout that OmniMVS's authors publish."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from scipy.ndimage import binary_closing, maximum_filter

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid, Rig
from geo_perception.io.calibration import load_rig
from geo_perception.io.calibration.fields import located
from geo_perception.io.calibration.syntax import parse, read_text
from geo_perception.io.images import IMAGE_SUFFIXES, read_depth_image, read_image

logger = logging.getLogger(__name__)

_URBAN: dict[str, Sequence[int]] = {"train": range(1, 701), "test": range(701, 1001)}
SPLITS: dict[str, dict[str, Sequence[int]]] = {
    "omnithings": {"train": [*range(1, 4097), *range(5121, 10241)], "test": range(4097, 5121)},
    "omnihouse": {"train": range(1, 2049), "test": range(2049, 2561)},
    **dict.fromkeys(("sunny", "cloudy", "sunset"), _URBAN),
}
TRUTH_FOLDER = "omnidepth_gt_"  # followed by the width, 640 as published
PNG_STEPS = 65500  # from infinity to the nearest range
SKY_M = 1000
SKY_SPECK_PX = 5  # narrower patches of sky are the renderer's faults
_LEAST_INVERSE = np.finfo(np.float64).eps  # where the publishers' scale starts: they don't score a stored 0
_CENTRED_M = 0.001  # a shift that no panorama's pixel shows


@dataclass(frozen=True, eq=False)
class OmniDataset:
    """One split. It holds only paths, so it is cheap to send to data workers."""

    name: str
    rig: Rig
    min_range_m: float  # the scale of the papers' errors
    published: int  # frames in the whole split
    numbers: tuple[int, ...]  # of the frames that are present
    files: tuple[tuple[Path, ...], ...]  # for each frame, every camera's image and then the truth

    def __len__(self) -> int:
        return len(self.files)

    def images(self, index: int) -> list[ByteArray]:
        images = [read_image(path) for path in self.files[index][:-1]]
        for camera, image, path in zip(self.rig.cameras, images, self.files[index], strict=False):
            with located(path):
                camera.check_size(image.shape[1], image.shape[0])
        return images

    def truth(self, index: int, grid: ErpGrid) -> FloatArray:
        """(H, W) float32 metres from the rig's centre. NaN where there is no truth, +Inf for the sky."""
        inverse = _without_specks(self._stored(index))
        if np.linalg.norm(self._centre) < _CENTRED_M:
            inverse = _sample(inverse, grid.rays)
        else:
            inverse = _seen_from(self._centre, inverse, grid)
        return np.where(inverse < 1 / SKY_M, np.inf, 1 / np.maximum(inverse, 1 / SKY_M)).astype(np.float32)

    def scored_points(self, index: int) -> tuple[FloatArray, FloatArray]:
        """The stored pixels that the papers score, within 45° of the horizon: directions (N, 3) and ranges (N,)."""
        stored = self._stored(index)
        spare = max(len(stored) - stored.shape[1] // 4, 0) // 2
        rows = slice(spare, len(stored) - spare)
        inverse = _without_specks(stored[rows])
        scored = inverse >= _LEAST_INVERSE
        points = _stored_rays(stored)[rows][scored] / inverse[scored, None] - self._centre
        range_m = np.linalg.norm(points, axis=1)
        return points / range_m[:, None], range_m

    @property
    def _centre(self) -> FloatArray:
        """The rig's centre from the calibration's origin, which the truth is measured from. The axes are the same."""
        assert self.rig.body_from_rig is not None
        return self.rig.body_from_rig[:3, 3]

    def _stored(self, index: int) -> FloatArray:
        """Inverse range in 1/m on the file's own grid."""
        path = self.files[index][-1]
        stored = read_depth_image(path)
        with located(path):
            _check_truth(stored, int(path.parent.name.removeprefix(TRUTH_FOLDER)), self.min_range_m)
        if stored.dtype == np.uint16:
            return (_LEAST_INVERSE + stored / (PNG_STEPS * self.min_range_m)).astype(np.float32)
        return np.where(np.isfinite(stored) & (stored >= 0), stored, np.float32(np.nan))


def open_dataset(folder: Path, split: Literal["train", "test"]) -> OmniDataset:
    """The frames of a split that are in `folder`, whose name says which data set it is."""
    folder, config = Path(folder), Path(folder) / "config.yaml"
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    name = _name_of(folder)
    if split not in SPLITS[name]:
        raise InputError(f"the split is {split!r}; choose train or test")
    if not config.is_file():
        raise InputError(f"{folder} has no config.yaml; it is a download of its own, to be saved under that name")
    rig = load_rig(config)
    with located(config):
        nearest = parse(read_text(config))["config"]["omnimvs_sweep_min_depth"]
        if rig.body_from_rig is None:
            raise InputError("it is not OmniMVS's calibration; expected the config.yaml of the data set")
        if not rig.radius_m < nearest.number() < 100 * rig.radius_m:
            raise nearest.unexpected(f"metres, a few times the rig's radius of {rig.radius_m:.2f} m")

    folders = [*(folder / camera.name for camera in rig.cameras), _truth_folder(folder)]
    wanted = SPLITS[name][split]
    found = [_numbered(sub, set(wanted), f"{name}'s {split} split") for sub in folders]
    numbers = tuple(number for number in wanted if all(number in files for files in found))
    if not numbers:
        raise InputError(f"no frame of {name}'s {split} split is in all of {', '.join(sub.name for sub in folders)}")
    if len(numbers) < len(wanted):
        logger.warning(
            "%s has only %d of the %d frames of %s's %s split", folder, len(numbers), len(wanted), name, split
        )
    frames = tuple(tuple(files[number] for files in found) for number in numbers)
    dataset = OmniDataset(name, rig, nearest.number(), len(wanted), numbers, frames)
    dataset._stored(0)  # thumbnails are refused now, not hours into a run
    return dataset


def _name_of(folder: Path) -> str:
    for label in (folder.name, folder.resolve().name):
        if len(names := [name for name in SPLITS if name in re.sub("[^a-z]", "", label.lower())]) == 1:
            return names[0]
    raise InputError(f"{folder} is not named for a data set, so its splits are unknown; use one of {', '.join(SPLITS)}")


def _truth_folder(folder: Path) -> Path:
    found = sorted(sub for sub in folder.iterdir() if re.fullmatch(rf"{TRUTH_FOLDER}[0-9]+", sub.name))
    if not found:
        raise InputError(f"{folder} has no {TRUTH_FOLDER}640; it is a download of its own, to be moved or linked there")
    return next((sub for sub in found if sub.name == f"{TRUTH_FOLDER}640"), found[0])


def _numbered(folder: Path, wanted: Collection[int], split: str) -> dict[int, Path]:
    """By number, as OmniThings pads some to four digits and the rest to five."""
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        is_frame = path.stem.isdecimal() and path.suffix.lower() in IMAGE_SUFFIXES and int(path.stem) in wanted
        if is_frame and (first := files.setdefault(int(path.stem), path)) != path:
            raise InputError(f"{first} and {path.name} are both the same frame; remove one")
    if not files:
        raise InputError(f"{folder} holds no frame of {split}; expected files such as {min(wanted):05d}")
    return files


def _check_truth(stored: Array, width: int, min_range_m: float) -> None:
    if stored.shape[1] != width or not 2 <= len(stored) <= width // 2:
        raise InputError(
            f"it is {stored.shape[1]}x{len(stored)}; expected {width}x{width // 2} or {width}x{width // 4}, "
            "not a thumbnail or a resized copy"
        )
    levels = (stored.astype(np.float32) / step for step in (1, 257, 1 / 255))  # as programs widen 8 bits
    if stored.max() > 0 and any(x.max() < 256 and np.abs(x - x.round()).max() < 1e-4 for x in levels):
        raise InputError("its values are those of an 8-bit thumbnail, not depth; use the file as it was published")
    if stored.dtype == np.float32 and np.mean(stored > 1 / min_range_m) > 0.5:
        raise InputError(f"most of it is nearer than {min_range_m:g} m; expected inverse range in 1/m, not range")


def _without_specks(inverse: FloatArray) -> FloatArray:
    solid = inverse >= 1 / SKY_M
    return np.where(binary_closing(solid, np.ones((SKY_SPECK_PX,) * 2)) & ~solid, np.float32(np.nan), inverse)


def _band(stored: FloatArray) -> float:
    """The latitude of the first row's centre. The last row's is its opposite."""
    return np.pi * len(stored) / stored.shape[1]


def _stored_rays(stored: FloatArray) -> FloatArray:
    """The direction of each stored pixel. Column W/2 looks exactly forward, which is half a pixel off our grid."""
    up = np.linspace(_band(stored), -_band(stored), len(stored))[:, None]
    around = np.linspace(np.pi, -np.pi, stored.shape[1], endpoint=False)
    return np.stack(np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)), -1)


def _sample(inverse: FloatArray, directions: FloatArray) -> FloatArray:
    """Interpolated within a surface and the nearest pixel at its edge, so that nothing floats between two."""
    height, width = inverse.shape
    column, row = np.moveaxis(ErpGrid(1, width).project(directions) + 0.5, -1, 0)
    row = (height - 1) / 2 * (1 - np.pi * (0.5 - row) / _band(inverse))
    maps = column.astype(np.float32), row.clip(0, height - 1).astype(np.float32)
    nearest, blended = (
        cv2.remap(inverse, *maps, mode, borderMode=cv2.BORDER_WRAP) for mode in (cv2.INTER_NEAREST, cv2.INTER_LINEAR)
    )
    found = np.where(_same_surface(blended, nearest), blended, nearest)
    return np.where(np.abs(row - (height - 1) / 2) <= height / 2, found, np.nan)


def _same_surface(inverse: Array, other: Array) -> Array:
    """Within 3%, which is half a published pixel on a floor seen at 10°."""
    return np.abs(inverse - other) <= 0.03 * other


def _seen_from(centre: FloatArray, inverse: FloatArray, grid: ErpGrid) -> FloatArray:
    """Inverse range from another point; NaN for what the stored panorama did not see."""
    known, stored = np.isfinite(inverse), inverse[np.isfinite(inverse)]
    scaled = _stored_rays(inverse)[known] - stored[:, None] * centre  # points times inverse range, so the sky is finite
    column, row = (grid.project(scaled) + 0.5).astype(int).T
    found = np.zeros((grid.height, grid.width))
    np.maximum.at(found, (row.clip(0, grid.height - 1), column % grid.width), stored / np.linalg.norm(scaled, axis=1))
    found, ahead = maximum_filter(found, 3), grid.rays @ centre  # start from the nearest surface around each ray
    for _ in range(4):
        before, there = found, _sample(inverse, grid.rays + np.nan_to_num(found)[..., None] * centre)
        found = there / (np.sqrt(np.maximum(1 + there**2 * (ahead**2 - centre @ centre), 1e-9)) - there * ahead)
    return np.where(_same_surface(found, before), found, np.nan)
