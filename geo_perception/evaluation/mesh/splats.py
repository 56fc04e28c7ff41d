"""A depth buffer of points, each drawn as a small square."""

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.evaluation.mesh.triangles import kernel


def splat(pixels: FloatArray, depths: FloatArray, shape: tuple[int, int], radius: int) -> tuple[FloatArray, Array]:
    """Each pixel's least depth and the point that has it; +Inf and -1 where there is none."""
    nearest, owners = np.full(shape, np.inf), np.full(shape, -1)
    _splat(np.ascontiguousarray(np.rint(pixels)), np.ascontiguousarray(depths), radius, nearest, owners)
    return nearest, owners


@kernel
def _splat(pixels: Array, depths: Array, radius: int, nearest: Array, owners: Array) -> None:
    height, width = nearest.shape
    for index in range(len(pixels)):
        if not (0 <= pixels[index, 0] < width and 0 <= pixels[index, 1] < height):
            continue
        x, y = int(pixels[index, 0]), int(pixels[index, 1])
        for row in range(max(y - radius, 0), min(y + radius + 1, height)):
            for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                if depths[index] < nearest[row, column]:
                    nearest[row, column], owners[row, column] = depths[index], index
