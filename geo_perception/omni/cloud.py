"""A range panorama as a coloured point cloud in the rig frame."""

from functools import lru_cache

import cv2
import numpy as np

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.geometry import ErpGrid
from geo_perception.io.ply import POINT


def point_cloud(range_m: FloatArray, panorama: ByteArray) -> Array:
    """One `POINT` for each finite range, in row order."""
    range_m = np.asarray(range_m, np.float32)
    colour = cv2.cvtColor(panorama, cv2.COLOR_RGB2BGRA).view(np.uint32)[..., 0]
    colour &= 0x00FFFFFF
    planes = [cv2.multiply(axis, range_m) for axis in _ray_planes(*range_m.shape)]
    points = cv2.merge([*planes, colour.view(np.float32)])
    # Viewed as one 16-byte number each, points are selected several times faster than as records.
    return points.view(np.complex128).ravel()[np.isfinite(range_m).ravel()].view(POINT)


@lru_cache(maxsize=4)
def _ray_planes(height: int, width: int) -> FloatArray:
    """(3, H, W)"""
    return np.ascontiguousarray(np.moveaxis(ErpGrid(height, width).rays, -1, 0), np.float32)
