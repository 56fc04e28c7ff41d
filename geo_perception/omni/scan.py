"""A range panorama as a laser scan: the nearest obstacle within a height band, for each azimuth."""

import numpy as np

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid

# The scan ends where the band is this many rows tall; further out, a wall could pass between the rows.
MIN_BAND_ROWS = 2


class BandScan:
    """Heights are along the rig frame's z, from the rig centre. Beams run anticlockwise from `angle_min`.

    A beam holds a horizontal distance, `range_min` for something too close, +Inf for free, or NaN for unknown.
    """

    def __init__(self, grid: ErpGrid, band_m: tuple[float, float], range_min: float, range_max: float) -> None:
        low, high = band_m
        self.angle_min = float(grid.longitudes[-1])
        self.range_min = range_min
        self.range_max = min(range_max, (high - low) / (MIN_BAND_ROWS * np.pi / grid.height))
        if self.range_max <= range_min:
            raise InputError(
                f"a scan from {low} to {high} m high would end at {self.range_max:.2f} m, within the nearest range "
                f"of {range_min:.2f} m; widen the band or raise its maximum range"
            )

        # The horizontal distances at which each row's ray enters and leaves the band.
        cosine, slope = np.cos(grid.latitudes), np.tan(grid.latitudes)
        with np.errstate(divide="ignore", invalid="ignore"):
            enters, leaves = np.fmin(low / slope, high / slope), np.fmax(low / slope, high / slope)
        # A ray that leaves the band within the nearest range is no use: what is too close on it may be the floor.
        self._rows = np.flatnonzero((leaves >= range_min * cosine) & (enters <= self.range_max))
        if not len(self._rows):
            raise InputError(f"no ray meets the scan's band, {low} to {high} m from the rig centre; move it nearer")
        columns = cosine, np.maximum(enters, 0), leaves
        self._cosine, self._enters, self._leaves = (c[self._rows, None].astype(np.float32) for c in columns)

    def __call__(self, range_m: FloatArray) -> FloatArray:
        distance = range_m[self._rows] * self._cosine  # (rows, W)
        too_close = ((distance == -np.inf) & (self._enters <= self.range_min * self._cosine)).any(0)
        reached = distance >= self._enters  # false where unknown, or hidden by something outside the band
        nearest = np.min(distance, 0, where=reached & (distance <= self._leaves), initial=np.inf)

        # A beam claims that the band is free up to its end. Few rays get that far, so they have their own vote.
        end = np.minimum(nearest, self.range_max)
        on_the_way = self._enters <= end
        seen = _mostly(reached, on_the_way) & _mostly(reached, on_the_way & (end <= self._leaves))

        beams = np.where(nearest <= self.range_max, np.maximum(nearest, self.range_min), np.inf)
        beams[~seen] = np.nan
        beams[too_close] = self.range_min
        return np.ascontiguousarray(beams[::-1], np.float32)


def _mostly(holds: BoolArray, among: BoolArray) -> BoolArray:
    """For each column, whether `holds` in at least half of the rows that `among` selects."""
    count = (holds & among).sum(0, dtype=np.uint16)
    return (count > 0) & (2 * count >= among.sum(0, dtype=np.uint16))
