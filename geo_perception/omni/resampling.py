"""From each camera's image to its view: a panorama with the rig's axes, seen from that camera's own centre.

Lens model and rotation end here. Only the cameras' offsets reach the network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.geometry import Camera, ErpGrid, Rig
from geo_perception.omni.network import MARGIN

BLUR = 0.4  # the Gaussian's sigma, in view pixels, that leaves no aliasing
HALVE_ABOVE = 2.8  # image pixels to a view pixel; halving a coarser image would blur more than BLUR does


def widened_rays(grid: ErpGrid) -> FloatArray:
    return np.pad(grid.rays, ((0, 0), (MARGIN, MARGIN), (0, 0)), "wrap")


@dataclass(frozen=True, eq=False)
class Plan:
    """Average blocks of 2 ** halvings pixels a side, blur, then sample."""

    halvings: int
    kernel: FloatArray  # the blur's taps along each axis
    pixels: FloatArray  # (H, W, 2), in the reduced image


class CameraMap:
    """Where a camera sees each direction of its view."""

    def __init__(self, camera: Camera, rig_from_camera: FloatArray, grid: ErpGrid) -> None:
        rays = widened_rays(grid) @ rig_from_camera[:3, :3]
        pixels = camera.project(rays).astype(np.float32)
        self.off_axis = np.where(np.isnan(pixels[..., 0]), np.inf, np.arccos(rays[..., 2].clip(-1, 1))).astype("f4")
        steps = np.linalg.norm(np.diff(pixels[:, ::8], axis=0), axis=2)
        self._density = float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0
        self._camera, self._pixels = camera, np.nan_to_num(pixels)
        self._size: tuple[int, ...] = (camera.height, camera.width)
        self._plan = self._plan_for(*self._size)

    def plan(self, shape: tuple[int, ...]) -> Plan:
        """For an image of the calibrated size, or one scaled evenly from it."""
        if shape[:2] != self._size:
            self._size, self._plan = shape[:2], self._plan_for(*shape[:2])
        return self._plan

    def _plan_for(self, height: int, width: int) -> Plan:
        scale = np.array([width / self._camera.width, height / self._camera.height], np.float32)
        density = self._density * scale[0]
        halvings = max(int(np.log2(2 * density / HALVE_ABOVE)), 0)
        block = 2**halvings
        # Averaging blocks, and then interpolating between them, has a variance of its own.
        variance = (BLUR**2 * (density**2 - 1) - (block**2 - 1) / 4) / block**2
        sigma = max(variance, 0.01) ** 0.5
        kernel = cv2.getGaussianKernel(5 if sigma > 0.75 else 3, sigma).ravel().astype(np.float32)
        return Plan(halvings, kernel, (self._pixels + 0.5) * (scale / block) - 0.5)


class Resampler:
    def __init__(self, rig: Rig, grid: ErpGrid) -> None:
        self._maps = [CameraMap(*pair, grid) for pair in zip(rig.cameras, rig.rig_from_camera, strict=True)]
        self._off_axis = np.stack([camera.off_axis for camera in self._maps])[:, None]
        self._views = np.zeros((len(self._maps), 3, *self._off_axis.shape[2:]), np.uint8)

    def __call__(self, images: Sequence[ByteArray | None], fields: FloatArray) -> tuple[Array, Array]:
        """Views (N, 3, H, W) and masks (N, 1, H, W), as bytes. Camera i is masked from `fields[i]` off its axis."""
        for view, camera, image in zip(self._views, self._maps, images, strict=True):
            if image is not None:
                view[:] = cv2.split(_resample(image, camera.plan(image.shape)))
        return self._views, (self._off_axis < fields[:, None, None, None]).view(np.uint8)


def remap(image: Array, pixels: Array, interpolation: int) -> Array:
    no_second_map: Any = None  # which OpenCV's type stubs don't allow
    return cv2.remap(image, pixels, no_second_map, interpolation, borderMode=cv2.BORDER_REPLICATE)


def _resample(image: Array, plan: Plan) -> Array:
    for _ in range(plan.halvings):
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    image = cv2.sepFilter2D(image, -1, plan.kernel, plan.kernel, borderType=cv2.BORDER_REPLICATE)
    return remap(image, plan.pixels, cv2.INTER_LINEAR)
