"""A range panorama as a coloured point cloud in the rig frame."""

from functools import lru_cache

import cv2
import numpy as np

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.geometry import ErpGrid
from geo_perception.io.ply import POINT


def point_cloud(range_m: FloatArray, panorama: ByteArray) -> Array:
    """One `POINT` for each finite range, in row order."""
    finite = np.isfinite(range_m).ravel()
    ranges = range_m.ravel()[finite]
    cloud = _unit_points(*range_m.shape)[finite].view(POINT)
    for axis in "xyz":
        cloud[axis] *= ranges
    colours = cv2.cvtColor(panorama, cv2.COLOR_RGB2BGRA).view(np.uint32).ravel()[finite]
    np.bitwise_and(colours, 0x00FFFFFF, out=cloud.view(np.uint32)[3::4])
    return cloud


@lru_cache(maxsize=4)
def _unit_points(height: int, width: int) -> Array:
    """Each pixel's point at 1 m, as one 16-byte number: NumPy selects those faster than records or rows."""
    points = np.zeros((height, width, 4), np.float32)
    points[..., :3] = ErpGrid(height, width).rays
    return points.view(np.complex128).ravel()
