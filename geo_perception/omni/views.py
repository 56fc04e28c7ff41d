"""Pinhole depth images cut from the range panorama, for mappers that expect a depth camera."""

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import LINK_FROM_OPTICAL, ErpGrid, pose_from_rpy

# Yaw to the left and pitch downwards, in degrees.
DIRECTIONS = {"front": (0, 0), "left": (90, 0), "back": (180, 0), "right": (-90, 0), "up": (0, -90), "down": (0, 90)}


class PinholeView:
    """A square camera at the rig centre, as sharp in its middle as the panorama."""

    def __init__(self, grid: ErpGrid, name: str, fov_deg: float) -> None:
        if name not in DIRECTIONS:
            raise InputError(f"there is no view called {name!r}; choose from {', '.join(DIRECTIONS)}")
        half_width = np.tan(np.radians(fov_deg) / 2)
        self.size = 2 * round(half_width * grid.width / (2 * np.pi))
        focal, centre = self.size / (2 * half_width), (self.size - 1) / 2
        self.camera_matrix = np.array([[focal, 0, centre], [0, focal, centre], [0, 0, 1]])
        yaw, pitch = np.radians(DIRECTIONS[name])
        self.rig_from_view = pose_from_rpy((0, 0, 0), (0, pitch, yaw)) @ LINK_FROM_OPTICAL
        rotation = self.rig_from_view[:3, :3]

        y, x = (np.indices((self.size, self.size)) - centre) / focal
        rays = np.stack([x, y, np.ones_like(x)], -1) @ rotation.T
        column, row = np.moveaxis(np.rint(grid.project(rays)).astype(np.intp), -1, 0)
        self._source = row.clip(0, grid.height - 1) * grid.width + column % grid.width
        self._depth_per_range = (grid.rays.reshape(-1, 3)[self._source] @ rotation[:, 2]).astype(np.float32)

    def __call__(self, range_m: FloatArray) -> FloatArray:
        """Depth along the optical axis. Each pixel is one measured point, so none floats between two surfaces."""
        return range_m.take(self._source) * self._depth_per_range
