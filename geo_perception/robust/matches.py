"""From what users pass to ranked, conditioned matches, and from a model back to their coordinates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.robust.kernels.conditioning import centring, conditioned
from geo_perception.robust.kernels.problem import ESSENTIAL, HOMOGRAPHY, Problem
from geo_perception.robust.kernels.ranking import doubts, fingerprints, flatten, one_each, shared_points
from geo_perception.robust.kernels.residuals import measure

MAX_MATCHES = 5_000_000


def numbers(values: ArrayLike, name: str) -> FloatArray:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from None


def coordinates(first: ArrayLike, second: ArrayLike, size: int) -> FloatArray:
    """Two lists of points or bearings as homogeneous columns, (6, N)."""
    sides = []
    for name, values in (("x1", first), ("x2", second)):
        array = numbers(values, name)
        if array.size and array.shape[1:] not in ((size,), (1, size)) and array.shape[::2] != (1, size):
            raise InputError(f"{name} has the shape {array.shape}; expected (N, {size}) or (N, 1, {size})")
        sides.append(array.reshape(-1, size))
    count = len(sides[0])
    if count != len(sides[1]):
        raise InputError(f"x1 has {count} points but x2 has {len(sides[1])}; expected one of each for every match")
    if count > MAX_MATCHES:
        raise InputError(f"there are {count} matches; the limit is {MAX_MATCHES}")
    columns = np.ones((6, count))
    columns[:size], columns[3 : 3 + size] = sides[0].T, sides[1].T
    return columns


def inverse_intrinsics(values: ArrayLike, name: str) -> FloatArray:
    matrix = numbers(values, name)
    if matrix.shape != (3, 3):
        raise InputError(f"{name} has the shape {matrix.shape}; expected a 3x3 camera matrix")
    fx, shear, cx, below, fy, cy, *last = matrix.ravel().tolist()
    if not (np.isfinite(matrix).all() and fx > 0 and fy > 0 and [below, *last] == [0, 0, 0, 1]):
        raise InputError(f"{name} is {matrix.tolist()}; expected [[fx, s, cx], [0, fy, cy], [0, 0, 1]] with fx, fy > 0")
    return np.array([[1 / fx, -shear / fx / fy, (shear * cy / fy - cx) / fx], [0, 1 / fy, -cy / fy], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Matches:
    kind: int
    columns: FloatArray  # (6, N), in the caller's order and units
    threshold: float
    scores: FloatArray  # all equal if the caller has none
    intrinsics: FloatArray | None = None  # (2, 3, 3), inverted. An E without them is of unit bearings

    @property
    def bearings(self) -> bool:
        return self.kind == ESSENTIAL and self.intrinsics is None

    @property
    def metric(self) -> FloatArray:
        return self.threshold**2 * np.array([1.0, 1.0, self.bearings] * 2)

    def usable(self) -> Array:
        """The finite rows, in an order that depends only on their values."""
        keys = fingerprints(self.columns, self.scores)
        return keys.argsort()[np.count_nonzero(keys < 0) :]

    def distinct(self, rows: Array, ranked: bool) -> Array:
        """One of `rows` for each point in either image; if `ranked`, the most promising first."""
        flat = flatten(self.columns, self.scores, rows, self.bearings)
        sources, targets = shared_points(flat, self.threshold)
        order = doubts(flat[4], flat.argsort(1), sources, targets).argsort() if ranked else np.arange(len(rows))
        return rows[one_each(order, targets, sources)]

    def conditioning(self, rows: Array) -> FloatArray:
        """The map that conditions each image's points, (2, 3, 3)."""
        if self.intrinsics is not None:
            return self.intrinsics
        return np.stack([np.eye(3)] * 2) if self.bearings else centring(self.columns, rows, self.threshold)

    def problem(self, rows: Array, maps: FloatArray) -> Problem:
        return Problem(self.kind, *conditioned(self.columns, np.ascontiguousarray(rows), maps, self.metric))

    def restored(self, model: FloatArray, maps: FloatArray) -> FloatArray:
        """A conditioned H or F in pixels. H ends in 1 unless that entry is 0; F has unit norm."""
        first, second = maps
        (scale, _, x), (_, _, y), _ = second.tolist()
        undone = np.array([[1, 0, -x], [0, 1, -y], [0, 0, scale]]) / scale if self.kind == HOMOGRAPHY else second.T
        matrix = undone @ model.reshape(3, 3) @ first
        if self.kind == HOMOGRAPHY and abs(matrix[2, 2]) > 1e-8 * np.abs(model[6:]).max():
            return np.asarray(matrix / matrix[2, 2])
        return np.asarray(matrix / np.copysign(np.linalg.norm(matrix), matrix.flat[np.abs(matrix).argmax()]))

    def errors(self, model: FloatArray) -> FloatArray:
        if self.intrinsics is not None:
            model = self.intrinsics[1].T @ model @ self.intrinsics[0]
        squares = np.empty(self.columns.shape[1])
        measure(self.kind, self.columns, self.metric, model.ravel(), squares)
        return np.fmin(self.threshold * np.sqrt(np.abs(squares)), np.inf)
