"""A lens together with its image: size, field of view and mask."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry.lens import Lens

MAX_IMAGE_SIDE = 16384
_EDGE_PX = 1e-3  # so that the ray of a border pixel projects back inside the image


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    lens: Lens
    width: int
    height: int
    mask: BoolArray | None = field(default=None, repr=False)  # (H, W), True where the image is usable
    max_angle: float = np.pi  # from the axis: half the field of view
    topic: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_angle", float(self.max_angle))
        if not (1 <= self.width <= MAX_IMAGE_SIDE and 1 <= self.height <= MAX_IMAGE_SIDE):
            raise InputError(f"{self.name} is {self.width}x{self.height}; expected 1 to {MAX_IMAGE_SIDE} pixels a side")
        if not 0 < self.max_angle <= np.pi:
            degrees = np.degrees(2 * self.max_angle)
            raise InputError(f"{self.name} has a field of view of {degrees:g}°; expected more than 0°, up to 360°")
        if self.mask is not None and (self.mask.dtype != bool or self.mask.shape != (self.height, self.width)):
            raise InputError(
                f"{self.name}'s mask is {self.mask.dtype} {self.mask.shape}; expected bool {(self.height, self.width)}"
            )

    def project(self, rays: ArrayLike) -> FloatArray:
        """Rays in the optical frame (..., 3) -> column and row (..., 2), with pixel centres at integers.

        NaN outside the lens's valid field, `max_angle`, the mask, or the span of the image's pixel centres.
        """
        pixels = self.lens.project(rays, self.max_angle)
        np.copyto(pixels, np.nan, where=~self._usable(pixels)[..., None])
        return pixels

    def unproject(self, pixels: ArrayLike) -> FloatArray:
        """Column and row (..., 2) -> unit rays (..., 3); NaN wherever `project` never lands."""
        rays = self.lens.unproject(pixels)
        seen = self._usable(np.asarray(pixels)) & (rays[..., 2] >= np.cos(self.max_angle))
        return np.where(seen[..., None], rays, np.nan)

    def check_size(self, width: int, height: int) -> None:
        """Refuse an image that is not the calibrated one, evenly scaled."""
        if not self._scales_evenly_to(width, height):
            raise InputError(
                f"{self.name} is {width}x{height} but the calibration says {self.width}x{self.height}; "
                "recalibrate or crop the image"
            )

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of an image scaled evenly from the calibrated size."""
        if (width, height) == (self.width, self.height):
            return self
        self.check_size(width, height)
        lens = self.lens.scaled(width / self.width, height / self.height)
        mask = None if self.mask is None else _resample(self.mask, width, height)
        return replace(self, lens=lens, width=width, height=height, mask=mask)

    def masked(self, usable: BoolArray) -> "Camera":
        """The camera that sees only where both its own mask and `usable`, of any evenly scaled size, allow."""
        height, width = usable.shape
        if not self._scales_evenly_to(width, height):
            raise InputError(
                f"the mask is {width}x{height} but {self.name} is {self.width}x{self.height}; "
                "draw it on one of that camera's images"
            )
        mask = _resample(usable, self.width, self.height)
        return replace(self, mask=mask if self.mask is None else mask & self.mask)

    def _scales_evenly_to(self, width: int, height: int) -> bool:
        """Whether one scale gives both sides, each rounded up or down."""
        slack = self.width + self.height
        return min(width, height) > 0 and abs(width * self.height - height * self.width) < slack

    def _usable(self, pixels: FloatArray) -> BoolArray:
        column, row = pixels[..., 0], pixels[..., 1]
        usable = np.asarray(
            (column >= -_EDGE_PX)
            & (column <= self.width - 1 + _EDGE_PX)
            & (row >= -_EDGE_PX)
            & (row <= self.height - 1 + _EDGE_PX)
        )
        if self.mask is not None:
            usable[usable] = self.mask[(row[usable] + 0.5).astype(np.intp), (column[usable] + 0.5).astype(np.intp)]
        return usable


def _resample(mask: BoolArray, width: int, height: int) -> BoolArray:
    rows = ((np.arange(height) + 0.5) * mask.shape[0] / height).astype(np.intp)
    columns = ((np.arange(width) + 0.5) * mask.shape[1] / width).astype(np.intp)
    return mask.take(rows, 0).take(columns, 1)
