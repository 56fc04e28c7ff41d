"""The parts of space that a benchmark scores: DTU's observability mask and table, and Tanks and Temples' crop."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.path import Path as Polygon
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from geo_perception.arrays import Array, BoolArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.io.calibration.fields import located
from geo_perception.io.calibration.syntax import parse, read_text

MAX_VOXELS = 10**9


@dataclass(frozen=True, eq=False)
class VoxelMask:
    observed: BoolArray  # indexed by x, y, z
    origin: FloatArray  # the first voxel's centre
    voxel: float

    def contains(self, points: FloatArray) -> BoolArray:
        cells = np.floor((points - self.origin) / self.voxel + 0.5)
        inside = np.asarray(((cells >= 0) & (cells < self.observed.shape)).all(1))
        inside[inside] = self.observed[tuple(cells[inside].astype(np.intp).T)]
        return inside


@dataclass(frozen=True, eq=False)
class HalfSpace:
    plane: FloatArray  # a, b, c, d: inside is a x + b y + c z + d > 0

    def contains(self, points: FloatArray) -> BoolArray:
        return points @ self.plane[:3] + self.plane[3] > 0


@dataclass(frozen=True, eq=False)
class Prism:
    outline: FloatArray  # (N, 3); the coordinate along the axis is ignored
    axis: int
    low: float
    high: float

    def contains(self, points: FloatArray) -> BoolArray:
        within = Polygon(np.delete(self.outline, self.axis, 1)).contains_points(np.delete(points, self.axis, 1))
        return within & (points[:, self.axis] >= self.low) & (points[:, self.axis] <= self.high)


def read_dtu_mask(path: Path) -> VoxelMask:
    """An `ObsMask<scan>_10.mat`."""
    with located(path):
        observed, box, voxel = _variables(path, "ObsMask", "BB", "Res")
        if observed.ndim != 3 or box.shape != (2, 3) or voxel.size != 1 or not voxel.item() > 0:
            raise InputError("expected a three-dimensional ObsMask, a 2x3 BB and one positive Res")
        return VoxelMask(observed.astype(bool), box[0].astype(float), float(voxel.item()))


def read_dtu_plane(path: Path) -> HalfSpace:
    """A `Plane<scan>.mat`."""
    with located(path):
        (plane,) = _variables(path, "P")
        if plane.size != 4:
            raise InputError(f"P has {plane.size} numbers; expected a plane's 4")
        return HalfSpace(plane.ravel().astype(float))


def read_crop(path: Path) -> Prism:
    """An Open3D selection volume, such as a Tanks and Temples scene's JSON file."""
    with located(path):
        volume = parse(read_text(path))
        outline = np.array([corner.numbers(3) for corner in volume["bounding_polygon"].entries()])
        if len(outline) < 3:
            raise InputError(f"bounding_polygon has {len(outline)} corners; expected 3 or more")
        axis = volume["orthogonal_axis"].choice({"x": 0, "y": 1, "z": 2})
        return Prism(outline, axis, volume["axis_min"].number(), volume["axis_max"].number())


def _variables(path: Path, *names: str) -> list[Array]:
    try:
        with path.open("rb") as stream:
            shapes = {name: shape for name, shape, _ in whosmat(stream)}
            for name in names:
                if name not in shapes:
                    raise InputError(f"it has no variable {name}; are the mask and the plane swapped?")
                if np.prod(shapes[name], dtype=float) > MAX_VOXELS:
                    raise InputError(f"{name} is {shapes[name]}; the limit is {MAX_VOXELS:,} values")
            content = loadmat(stream, variable_names=names)
    except InputError:
        raise
    except (MatReadError, NotImplementedError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise InputError(f"it can't be read as a MATLAB file of version 7 or older: {error}") from None
    values = [np.asarray(content[name]) for name in names]
    if any(value.dtype.kind not in "biuf" for value in values):
        raise InputError(f"expected numbers in {', '.join(names)}")
    return values
