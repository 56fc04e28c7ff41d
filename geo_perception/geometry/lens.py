"""What all lens models share. A model gives one formula; its valid field and its inverse are derived here."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError

Plane = tuple[FloatArray, FloatArray]

_BLOCK = 16384  # points at a time, so that the temporaries stay in the CPU's cache
_PROFILE_ANGLES = 4096  # finds the edge of the valid field to 0.05°
_PROFILE_AZIMUTHS = 8  # tangential distortion folds the image sooner on one side
_MAX_CORRECTIONS = 30
_CONVERGED_PX = 1e-7
_ACCEPTED_PX = 1e-3


@dataclass(frozen=True)
class Lens(ABC):
    """Maps rays in the optical frame to pixels: u = fx (a + skew b) + cx, v = fy b + cy, for the model's (a, b)."""

    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        for parameter in fields(self):
            value = np.asarray(getattr(self, parameter.name), float)
            if not np.isfinite(value).all():
                raise InputError(f"the lens's {parameter.name} is {value.tolist()}; expected finite numbers")
            object.__setattr__(self, parameter.name, tuple(value.tolist()) if value.ndim else float(value))
        if min(self.fx, self.fy) <= 0:
            raise InputError(f"the focal lengths are {self.fx:g} and {self.fy:g}; expected positive numbers")
        self._check()

    def _check(self) -> None:  # noqa: B027
        """Raise InputError if the model's own parameters are out of range."""

    @abstractmethod
    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        """The model's formula, for unit rays. It may give anything beyond the valid field."""

    @property
    def _pixel_from_plane(self) -> FloatArray:
        return np.array([[self.fx, self.fx * self.skew], [0, self.fy]])

    @property
    def max_angle(self) -> float:
        """The angle from the axis at which the image stops growing outwards, and the model stops being valid."""
        return float(self._profile[0][-1])

    def project(self, rays: ArrayLike, max_angle: float = np.pi) -> FloatArray:
        """Rays of any length (..., 3) -> pixels (..., 2); NaN beyond the valid field or `max_angle`."""
        min_z = np.cos(min(max_angle, self.max_angle))
        return _in_blocks(lambda block: self._project(block, min_z), rays, 3, 2)

    def unproject(self, pixels: ArrayLike) -> FloatArray:
        """Pixels (..., 2) -> unit rays (..., 3); NaN where no valid ray lands."""
        return _in_blocks(self._unproject, pixels, 2, 3)

    def scaled(self, scale_x: float, scale_y: float) -> "Lens":
        """The lens of a resized image. It is the image's corner that stays put, at (-0.5, -0.5)."""
        centre_x, centre_y = (self.cx + 0.5) * scale_x - 0.5, (self.cy + 0.5) * scale_y - 0.5
        return replace(self, fx=self.fx * scale_x, fy=self.fy * scale_y, cx=centre_x, cy=centre_y)

    @cached_property
    def _profile(self) -> tuple[FloatArray, FloatArray]:
        """Angles from the axis across the valid field, and the mean radius on the plane at each."""
        angles = np.linspace(0, np.pi, _PROFILE_ANGLES, endpoint=False)
        around = np.linspace(0, 2 * np.pi, _PROFILE_AZIMUTHS, endpoint=False)[:, None]
        with np.errstate(all="ignore"):
            a, b = self._to_plane(np.sin(angles) * np.cos(around), np.sin(angles) * np.sin(around), np.cos(angles))
            radii = a * np.cos(around) + b * np.sin(around)
            growing = (np.diff(radii) > 0).all(0) & np.isfinite(radii[:, 1:]).all(0)
        # The fold lies within a step of the last sample that grew, on either side, so that sample is left out.
        count = max(int(np.logical_and.accumulate(growing).sum()), 1)
        return angles[:count], radii[:, :count].mean(0)

    def _project(self, rays: FloatArray, min_z: float) -> FloatArray:
        x, y, z = rays / np.sqrt(np.einsum("ij,ij->j", rays, rays))
        a, b = self._to_plane(x, y, z)
        (ua, ub), (va, vb) = self._pixel_from_plane
        return np.where(z >= min_z, [ua * a + ub * b + self.cx, va * a + vb * b + self.cy], np.nan)

    def _unproject(self, pixels: FloatArray) -> FloatArray:
        """Invert the radial profile, then correct for what it leaves out by projecting the answer again."""
        target = np.linalg.inv(self._pixel_from_plane) @ (pixels - [[self.cx], [self.cy]])
        pixels_per_unit = np.abs(self._pixel_from_plane).max()
        guess, error_px = target.copy(), np.full(target.shape[1], np.inf)
        rays, active = np.empty((3, len(error_px))), np.arange(len(error_px))
        for _ in range(_MAX_CORRECTIONS):
            rays[:, active] = found = self._invert_profile(guess[:, active])
            miss = target[:, active] - self._to_plane(*found)
            guess[:, active] += miss
            now_px = np.abs(miss).max(0) * pixels_per_unit
            improving = (now_px > _CONVERGED_PX) & (now_px < error_px[active])
            error_px[active] = now_px
            active = active[improving]
            if not active.size:
                break
        return np.where(error_px < _ACCEPTED_PX, rays, np.nan)

    def _invert_profile(self, points: FloatArray) -> FloatArray:
        angles, radii = self._profile
        radius = np.sqrt(np.einsum("ij,ij->j", points, points))
        angle = np.interp(radius, radii, angles)
        return np.vstack([points * (np.sin(angle) / np.maximum(radius, 1e-300)), np.cos(angle)])


def _in_blocks(convert: Callable[[FloatArray], FloatArray], points: ArrayLike, size: int, new_size: int) -> FloatArray:
    """Apply `convert`, (size, N) -> (new_size, N), to points (..., size)."""
    array = np.asarray(points)
    if array.shape[-1:] != (size,):
        raise InputError(f"the points have shape {array.shape}; expected (..., {size})")
    flat = array.reshape(-1, size)
    result = np.empty((len(flat), new_size))
    with np.errstate(all="ignore"):
        for start in range(0, len(flat), _BLOCK):
            block = slice(start, start + _BLOCK)
            result[block] = convert(np.ascontiguousarray(flat[block].T, float)).T
    return result.reshape(*array.shape[:-1], new_size)
