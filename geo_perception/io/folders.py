"""A rig's recording as a folder: one sub-folder of images per camera."""

import logging
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from natsort import natsorted, ns

from geo_perception.errors import InputError
from geo_perception.geometry import Rig
from geo_perception.io.images import IMAGE_SUFFIXES

logger = logging.getLogger(__name__)

_MASK = re.compile(r"(?<![a-z])masks?(?![a-z])", re.IGNORECASE)
# Seconds with a fraction, seconds_nanoseconds, or an integer too large to be a frame counter.
_STAMP = re.compile(r"\D*(\d+\.\d+|\d{10}_\d{9}|[1-9]\d{8,})\D*")
_LONE_FRAME_SLOP_S = Decimal("0.02")  # one frame per camera gives no period to judge by


@dataclass(frozen=True)
class FrameFiles:
    name: str
    paths: tuple[Path | None, ...]  # in the rig's camera order; None where a camera lacks the frame


def rig_frames(folder: Path | str, rig: Rig) -> list[FrameFiles]:
    """The frames in order. Files are matched by name, never by position, so a gap can't shift a camera."""
    folders = camera_folders(Path(folder), rig)
    names = [camera.name for camera in rig.cameras]
    logger.info("Image folders: %s", ", ".join(f"{n} in {f.name}" for n, f in zip(names, folders, strict=True)))
    files = _without_strays([sorted(_images(sub)) for sub in folders])
    if not any(files):
        raise InputError(f"the camera folders in {folder} hold no images")
    labels = [
        [_without_names(path.stem, (name, sub.name)) for path in paths]
        for name, sub, paths in zip(names, folders, files, strict=True)
    ]
    by_key = [_index(keys, paths) for keys, paths in zip(_frame_keys(files, labels), files, strict=True)]
    _check_matched(by_key)
    rows = [tuple(index.get(key) for index in by_key) for key in natsorted(set().union(*by_key))]
    return [FrameFiles(next(path.stem for path in row if path), row) for row in rows]


def camera_folders(folder: Path, rig: Rig) -> list[Path]:
    """Each camera's sub-folder: the one of its name if every camera has one, else those with images, in order."""
    subfolders = natsorted((p for p in _entries(folder) if p.is_dir()), key=lambda p: p.name, alg=ns.IGNORECASE)
    by_name = {sub.name.casefold(): sub for sub in subfolders}
    names = [camera.name.casefold() for camera in rig.cameras]
    if len(set(names) & set(by_name)) == len(names):
        return [by_name[name] for name in names]
    found = [sub for sub in subfolders if not _MASK.search(sub.name) and any(_images(sub))]
    listed, wanted = ", ".join(sub.name for sub in found[:12]), ", ".join(camera.name for camera in rig.cameras)
    if len(found) != len(names):
        raise InputError(
            f"{folder} has {len(found)} sub-folders with images ({listed or 'none'}) but the calibration has "
            f"{len(names)} cameras; expected one sub-folder for each of {wanted}"
        )
    # cam1 to cam4 may well hold cam0 to cam3, but a folder named left never holds the camera named right.
    pairs = zip((sub.name.casefold() for sub in found), names, strict=True)
    if any(sub != name and sub in names and not sub[-1].isdigit() for sub, name in pairs):
        raise InputError(f"only some folders in {folder} ({listed}) are named for cameras; name them {wanted}")
    return found


def _entries(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if not path.name.startswith(".") and path.name != "lost+found"]
    except OSError as error:
        raise InputError(f"the folder {folder} can't be read: {error.strerror}") from None


def _images(folder: Path) -> Iterator[Path]:
    euroc = folder / "data"
    for path in _entries(euroc if euroc.is_dir() else folder):
        if path.suffix.lower() in IMAGE_SUFFIXES and not _MASK.search(path.stem) and not path.is_dir():
            yield path


def _without_strays(files: list[list[Path]]) -> list[list[Path]]:
    """Among numbered frames, an image with no number and no twin in another folder, such as preview.png, is none."""
    counts = Counter(path.stem for paths in files for path in paths)
    kept = [[path for path in paths if counts[path.stem] > 1 or re.search(r"\d", path.stem)] for paths in files]
    return kept if any(kept) else files


def _without_names(stem: str, names: Sequence[str]) -> str:
    """`cam0_0001` -> `_0001`. A name that is only a number could be the frame's own, so it needs a separator."""
    for name in map(re.escape, names):
        pattern = rf"^{name}[_-]|[_-]{name}$" if name.isdigit() else rf"(?<![a-z]){name}(?!(?<=\d)\d|[a-z])"
        stem = re.sub(pattern, "", stem, count=1, flags=re.IGNORECASE)
    return stem


def _frame_keys(files: list[list[Path]], labels: list[list[str]]) -> Sequence[Sequence[Hashable]]:
    """For each camera's files, keys that are equal across cameras within a frame."""
    if all(_STAMP.fullmatch(label) for camera in labels for label in camera):
        stamps = [[Decimal(_STAMP.sub(r"\1", label).replace("_", ".")) for label in camera] for camera in labels]
        return stamps if _one_camera_has_all(stamps) else _group_stamps(stamps, files)
    for texts in ([[path.stem for path in paths] for paths in files], labels):
        if _one_camera_has_all(texts):
            return texts
    numbers = [[tuple(map(int, re.findall(r"\d+", label))) for label in camera] for camera in labels]
    return numbers if all(len(set(camera)) == len(camera) for camera in numbers) else labels


def _one_camera_has_all(keys: Sequence[Sequence[Hashable]]) -> bool:
    return len(set().union(*keys)) == max(len(set(camera)) for camera in keys)


def _group_stamps(stamps: list[list[Decimal]], files: list[list[Path]]) -> list[list[int]]:
    """Number the frames: stamps within a third of the frame period of each other are one frame."""
    ordered = sorted({stamp for camera in stamps for stamp in camera})
    periods = [median_low(b - a for a, b in pairwise(sorted(camera))) for camera in stamps if len(camera) > 1]
    slop = min(periods) / 3 if periods else _LONE_FRAME_SLOP_S * _ticks_per_second(ordered[0])
    start, frame_of = ordered[0], {ordered[0]: 0}
    for previous, stamp in pairwise(ordered):
        new_frame = stamp - previous > slop
        start = stamp if new_frame else start
        if stamp - start > slop:
            path = next(
                paths[camera.index(stamp)] for camera, paths in zip(stamps, files, strict=True) if stamp in camera
            )
            raise InputError(f"the stamps around {path} don't fall into frames; give a frame's files the same name")
        frame_of[stamp] = frame_of[previous] + new_frame
    return [[frame_of[stamp] for stamp in camera] for camera in stamps]


def _ticks_per_second(stamp: Decimal) -> int:
    """Unix time has ten digits of seconds."""
    return 10 ** max(stamp.adjusted() - 9, 0)


def _index(keys: Sequence[Hashable], paths: list[Path]) -> dict[Hashable, Path]:
    index: dict[Hashable, Path] = {}
    for key, path in zip(keys, paths, strict=True):
        if index.setdefault(key, path) != path:
            raise InputError(f"{index[key]} and {path.name} are both the same frame; remove or rename one")
    return index


def _check_matched(by_key: list[dict[Hashable, Path]]) -> None:
    """Every camera that has images must share a frame with the one that has the most."""
    fullest = max(by_key, key=len)
    for index in by_key:
        if index and index.keys().isdisjoint(fullest):
            raise InputError(
                f"no file like {next(iter(index.values()))} matches one like {next(iter(fullest.values()))}; "
                "give a frame's files the same name in every camera's folder"
            )
