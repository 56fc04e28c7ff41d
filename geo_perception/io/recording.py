"""A rig's frames read from their files, one frame ahead of the caller."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from geo_perception.arrays import ByteArray
from geo_perception.errors import InputError
from geo_perception.geometry import Camera, Rig
from geo_perception.io.folders import FrameFiles
from geo_perception.io.images import read_image

SAMPLED_FRAMES = 3


@dataclass(frozen=True, eq=False)
class Frame:
    name: str
    images: list[ByteArray | None]  # None where there is a fault
    faults: list[str]


def check_sizes(frames: Sequence[FrameFiles], rig: Rig) -> None:
    """Refuse a recording in which a camera's first images all have the wrong size: its calibration is another's."""
    for index, camera in enumerate(rig.cameras):
        misfit = None
        for path in islice(filter(None, (frame.paths[index] for frame in frames)), SAMPLED_FRAMES):
            try:
                height, width = read_image(path).shape[:2]
            except InputError:
                continue  # reported when its frame's turn comes
            try:
                camera.check_size(width, height)
                break
            except InputError as error:
                misfit = error
        else:
            if misfit:
                raise misfit


def spread_evenly(frames: Sequence[FrameFiles], count: int) -> list[FrameFiles]:
    """At most `count` frames, each from the middle of its share of the recording. Complete frames are preferred."""
    complete = [frame for frame in frames if all(frame.paths)]
    pool = complete if len(complete) >= min(count, len(frames)) else frames
    count = min(count, len(pool))
    return [pool[(2 * k + 1) * len(pool) // (2 * count)] for k in range(count)]


def read_frames(frames: Sequence[FrameFiles], rig: Rig) -> Iterator[Frame]:
    """A missing, unreadable or wrongly sized image is a fault of its frame alone."""
    with ThreadPoolExecutor(len(rig.cameras)) as pool:

        def start(index: int) -> Iterator[ByteArray | str]:
            return pool.map(_read, frames[index].paths, rig.cameras) if index < len(frames) else iter(())

        upcoming = start(0)
        for index, files in enumerate(frames):
            found = list(upcoming)
            upcoming = start(index + 1)
            images = [None if isinstance(item, str) else item for item in found]
            yield Frame(files.name, images, [item for item in found if isinstance(item, str)])


def _read(path: Path | None, camera: Camera) -> ByteArray | str:
    """The image, or what is wrong with it."""
    if path is None:
        return f"{camera.name} has no image"
    try:
        image = read_image(path)
        camera.check_size(image.shape[1], image.shape[0])
    except InputError as error:
        return str(error)
    return image
