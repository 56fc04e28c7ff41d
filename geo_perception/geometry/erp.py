"""The equirectangular (ERP) grid of every panorama: row 0 looks up, the centre column forward."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geo_perception.arrays import FloatArray


@dataclass(frozen=True)
class ErpGrid:
    height: int
    width: int

    @property
    def latitudes(self) -> FloatArray:
        """Elevation of each row's centre, falling from nearly pi/2."""
        return np.pi * (0.5 - (np.arange(self.height) + 0.5) / self.height)

    @property
    def longitudes(self) -> FloatArray:
        """Azimuth of each column's centre, falling from nearly pi; positive is to the left."""
        return 2 * np.pi * (0.5 - (np.arange(self.width) + 0.5) / self.width)

    @cached_property
    def rays(self) -> FloatArray:
        """Unit direction of each pixel centre in the rig frame, (H, W, 3)."""
        up, around = self.latitudes[:, None], self.longitudes[None, :]
        axes = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
        return np.stack(np.broadcast_arrays(*axes), -1)

    def project(self, directions: FloatArray) -> FloatArray:
        """(..., 3) in the rig frame -> (..., 2) column and row, with pixel centres at integers."""
        x, y, z = np.moveaxis(directions, -1, 0)
        column = (0.5 - np.arctan2(y, x) / (2 * np.pi)) * self.width - 0.5
        row = (0.5 - np.arctan2(z, np.hypot(x, y)) / np.pi) * self.height - 0.5
        return np.stack([column, row], -1)
