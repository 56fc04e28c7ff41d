"""A user's photographs, as textures for rendered scenes."""

import logging
from pathlib import Path

import cv2
import numpy as np

from geo_perception.arrays import ByteArray
from geo_perception.errors import InputError
from geo_perception.io.images import IMAGE_SUFFIXES, read_image

logger = logging.getLogger(__name__)

MAX_TEXTURES = 1000  # each takes 0.35 MB of an atlas, in every process that renders
SIDE = 256  # an atlas keeps no more, so a large photograph need not stay in memory


def read_textures(folder: Path | str, limit: int = MAX_TEXTURES) -> list[ByteArray]:
    """The images in a folder and its sub-folders, by name. Of more than `limit`, an even spread is taken."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder} to take textures from")
    if limit < 1:
        raise InputError(f"the limit is {limit} textures; expected 1 or more")
    shown = (path for path in folder.rglob("*") if not any(part[0] == "." for part in path.relative_to(folder).parts))
    paths = sorted(path for path in shown if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file())
    if not paths:
        raise InputError(f"{folder} holds no images; expected {', '.join(sorted(IMAGE_SUFFIXES))}")
    if len(paths) > limit:
        logger.warning("%s holds %d images; using %d of them as textures", folder, len(paths), limit)
        paths = [paths[k * len(paths) // limit] for k in range(limit)]
    return [np.asarray(cv2.resize(read_image(p), (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8) for p in paths]
