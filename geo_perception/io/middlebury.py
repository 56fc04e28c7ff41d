"""Posed pinhole images in Middlebury's layout: a folder with a `*_par.txt`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geo_perception.arrays import ByteArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import Pinhole, pose_from_matrix
from geo_perception.geometry.transforms import rigid
from geo_perception.io.calibration.fields import Field, located
from geo_perception.io.calibration.syntax import read_text
from geo_perception.io.images import read_image

_NUMBERS = 21  # K and R row by row, then t, where a point X shows at K (R X + t)


@dataclass(frozen=True, eq=False)
class PosedImage:
    path: Path
    lens: Pinhole  # pixel centres are at integers
    camera_from_world: FloatArray  # (4, 4), into the optical frame, in the file's unit

    @property
    def projection(self) -> FloatArray:
        """(3, 4), from a world point to (column, row, 1) times its depth."""
        lens = self.lens
        intrinsics = np.array([[lens.fx, lens.fx * lens.skew, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
        return intrinsics @ self.camera_from_world[:3]

    def read(self) -> ByteArray:
        return read_image(self.path)


def read_posed_images(source: Path | str) -> list[PosedImage]:
    """The views of a `*_par.txt`, or of the folder that holds one. Every image must exist; none is read yet."""
    path = _parameter_file(Path(source))
    with located(path):
        lines = [(number, line.strip()) for number, line in enumerate(read_text(path).split("\n"), 1)]
        rows = [(number, line) for number, line in lines if line and not line.startswith("#")]
        if len(rows) < 2 or not rows[0][1].isdecimal():
            raise InputError("expected the number of views on the first line, then a line for each")
        views = []
        for number, line in rows[1:]:
            with located(f"line {number}"):
                views.append(_view(line, path.parent))
        if Field(rows[0][1], "the number of views").integer() != len(views):
            raise InputError(f"it announces {rows[0][1]} views but lists {len(views)}")
        return views


def _parameter_file(source: Path) -> Path:
    if not source.is_dir():
        return source
    found = sorted(path for path in source.iterdir() if path.name.lower().endswith("_par.txt") and path.name[0] != ".")
    if len(found) != 1:
        raise InputError(f"{source} holds {len(found)} files named *_par.txt; give a folder with one, or the file")
    return found[0]


def _view(line: str, folder: Path) -> PosedImage:
    name, *words = line.rsplit(maxsplit=_NUMBERS)
    if len(words) != _NUMBERS:
        raise InputError(f"it has {len(words)} values after the image's name; expected {_NUMBERS}: K, R and t")
    numbers = np.array(Field(words, "value").numbers())
    (fx, shear, cx), (below, fy, cy), last_row = numbers[:9].reshape(3, 3)
    if not np.allclose([below, *last_row], (0, 0, 0, 1), atol=1e-6) or min(fx, fy) <= 0:
        raise InputError("its first nine numbers are not a camera matrix; expected fx s cx 0 fy cy 0 0 1")
    pose = rigid(pose_from_matrix(numbers[18:], numbers[9:18].reshape(3, 3)), "R")
    path = folder / name.replace("\\", "/")
    if not path.is_file():
        raise InputError(f"the image {path} is missing")
    return PosedImage(path, Pinhole(fx, fy, cx, cy, skew=shear / fx), pose)
