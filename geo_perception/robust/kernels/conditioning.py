"""Coordinates of about unit size, which the linear solvers and float32 both need."""

import math

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import kernel

FINEST_THRESHOLD = 2e-5  # in conditioned coordinates; float32 can't resolve much less


@kernel
def centring(columns: Array, rows: Array, threshold: float) -> Array:
    """For each image, the map to zero mean and unit mean deviation, (2, 3, 3). Wildly far points don't count."""
    maps = np.zeros((2, 3, 3))
    for side in range(2):
        x, y = columns[3 * side][rows], columns[3 * side + 1][rows]
        centre_x, centre_y, spread = 0.0, 0.0, np.inf
        for _ in range(3):
            near = np.abs(x - centre_x) + np.abs(y - centre_y) <= 10 * spread
            count = near.sum()
            centre_x, centre_y = (x * near).sum() / count, (y * near).sum() / count
            spread = ((np.abs(x - centre_x) + np.abs(y - centre_y)) * near).sum() / (2 * count)
        scale = 1 / max(spread, threshold)
        maps[side, 0, 0], maps[side, 1, 1], maps[side, 2, 2] = scale, scale, 1.0
        maps[side, 0, 2], maps[side, 1, 2] = -scale * centre_x, -scale * centre_y
    return maps


@kernel
def conditioned(columns: Array, rows: Array, maps: Array, metric: Array) -> tuple[Array, Array, Array]:
    """The arrays of a `Problem`. The maps are upper triangular."""
    points, singles, scaled = np.empty((6, len(rows))), np.empty((12, len(rows)), np.float32), np.empty(6)
    for at in (0, 3):
        m = maps[at // 3]
        for n, i in enumerate(rows):
            x, y, z = columns[at, i], columns[at + 1, i], columns[at + 2, i]
            point = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z, m[1, 1] * y + m[1, 2] * z, z
            shrink = 1 / math.sqrt(point[0] ** 2 + point[1] ** 2 + point[2] ** 2)
            for k in range(3):
                points[at + k, n], singles[at + k, n], singles[6 + at + k, n] = point[k], point[k], shrink * point[k]
        for k in range(3):
            scaled[at + k] = metric[at + k] * m[k, k] ** 2
    return points, singles, scaled * max(1.0, FINEST_THRESHOLD**2 / scaled[3])
