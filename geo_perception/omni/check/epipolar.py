"""How far matched rays are from meeting, under given camera poses."""

from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.omni.check.matching import Matches

MAX_TURN = np.radians(10)  # between two cameras; beyond it, a calibration is not off but wrong
MAX_PARALLAX = np.radians(60)  # features don't match across more


@dataclass(frozen=True, eq=False)
class Misses:
    """Radians, for each match."""

    across: FloatArray  # the epipolar error: of either ray from the plane through the other and the baseline; signed
    parallax: FloatArray  # negative where the rays meet behind the cameras

    @property
    def total(self) -> FloatArray:
        """The epipolar error together with how far behind the cameras the rays meet."""
        return np.hypot(self.across, np.minimum(self.parallax, 0))

    def within(self, tolerance: float) -> BoolArray:
        return (self.total < tolerance) & (self.parallax < MAX_PARALLAX)


def misses(rig_from_camera: FloatArray, matches: Matches) -> Misses:
    rotations, centres = (rig_from_camera[:, :3, part].take(matches.cameras, 0) for part in (slice(3), 3))
    rays = np.einsum("nkij,nkj->kni", rotations, matches.rays)
    return misses_of_rays(rays[0], rays[1], centres[:, 1] - centres[:, 0])


def median_error(rig_from_camera: FloatArray, matches: Matches) -> float:
    """The median epipolar error in radians."""
    return float(np.median(np.abs(misses(rig_from_camera, matches).across)))


def misses_of_rays(first: FloatArray, second: FloatArray, baseline: FloatArray) -> Misses:
    """Unit rays (..., 3), and the step from the first camera to the second, all in one frame."""
    axis = baseline / np.sqrt(_dot(baseline, baseline)).clip(1e-12)[..., None]
    cosines = [_dot(rays, axis).clip(-1, 1) for rays in (first, second)]
    # The angle between the two half-planes, rather than planes, so that half a turn about the baseline shows.
    around = np.arctan2(_dot(np.cross(first, second), axis), _dot(first, second) - cosines[0] * cosines[1])
    sines = [np.sqrt(1 - cosine**2) for cosine in cosines]
    return Misses(around * (sines[0] + sines[1]) / 2, np.arccos(cosines[1]) - np.arccos(cosines[0]))


def _dot(a: FloatArray, b: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("...i,...i->...", a, b))
