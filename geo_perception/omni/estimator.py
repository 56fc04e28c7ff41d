"""A rig's images in, a range panorama out."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import Rig
from geo_perception.io.images import to_uint8
from geo_perception.omni.eyesight import Eyesight
from geo_perception.omni.model import student_network
from geo_perception.omni.options import OmniOptions
from geo_perception.omni.resampling import Resampler
from geo_perception.runtime import open_runner

logger = logging.getLogger(__name__)

# The network was trained with nearest ranges of 1.7 to 15 rig radii.
NEAREST_RADII, USUAL_RADII, FARTHEST_RADII = 1.7, 2.4, 10
SMALL_RIG_RANGE_M = 0.3  # a small rig could look nearer, but would spend its hypotheses on its own housing
MIN_IMAGE_SIDE = 32


@dataclass(frozen=True, eq=False)
class OmniResult:
    range: FloatArray  # (H, W) metres from the rig centre. NaN is unknown, +Inf beyond reach, -Inf too close
    confidence: FloatArray  # (H, W), the chance that the range is right; 0 where it is unknown
    panorama: ByteArray  # (H, W, 3) RGB, as seen from the rig centre
    blind: tuple[str, ...]  # the cameras that were missing, black or covered


def suited_min_range_m(rig: Rig) -> float:
    return float(np.clip(SMALL_RIG_RANGE_M, USUAL_RADII * rig.radius_m, FARTHEST_RADII * rig.radius_m))


class OmniDepth:
    """360° range for one rig. Keyword arguments override fields of `options`."""

    def __init__(self, rig: Rig, options: OmniOptions | None = None, **overrides: Any) -> None:
        self.rig, self.options = rig, replace(options or OmniOptions(), **overrides)
        self.grid = self.options.grid
        self.min_range_m = self.options.min_range_m or suited_min_range_m(rig)
        if self.min_range_m < (nearest_m := NEAREST_RADII * rig.radius_m):
            raise InputError(
                f"min_range_m is {self.min_range_m:g}, but with cameras {rig.radius_m:.2f} m from its centre "
                f"this rig can measure only from {np.ceil(100 * nearest_m) / 100:.2f} m"
            )
        # Under a larger minimum the network still looks as near as usual, and so measures what is too close.
        unit_m = min(self.min_range_m, suited_min_range_m(rig))
        self._offsets = (rig.centres / unit_m).astype(np.float32)
        self._limits = np.array([unit_m, self.min_range_m, self.options.min_confidence], np.float32)
        logger.info("The nearest range is %.2f m", self.min_range_m)

        network = student_network(len(rig.cameras), self.options)
        self._runner = open_runner(network, self.options.backend, self.options.threads)
        self.backend = self._runner.name
        self._eyes = [Eyesight(camera) for camera in rig.cameras]
        self._resampler = _resampler_for(rig, self.options, self._runner.device)
        self._lock = threading.Lock()  # the resampler and the runner reuse their buffers

    def check(self, index: int, image: Array) -> None:
        """Refuse an image that can't be this camera's."""
        camera = self.rig.cameras[index]
        if not isinstance(image, np.ndarray):
            raise InputError(f"{camera.name}'s image is a {type(image).__name__}; expected a NumPy array or None")
        if image.dtype not in (np.uint8, np.uint16) or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
            raise InputError(f"{camera.name} is {image.dtype} {image.shape}; expected 8- or 16-bit grey, RGB or RGBA")
        height, width = image.shape[:2]
        camera.check_size(width, height)
        if min(width, height) < MIN_IMAGE_SIDE:
            raise InputError(f"{camera.name} is {width}x{height}; expected at least {MIN_IMAGE_SIDE} pixels a side")

    def __call__(self, images: Sequence[Array | None]) -> OmniResult:
        """One image for each camera, in the rig's order; None for a camera that gave none."""
        if len(images) != len(self.rig.cameras):
            raise InputError(f"there are {len(images)} images but the rig has {len(self.rig.cameras)} cameras")
        frames = [None if image is None else self._as_bytes(index, image) for index, image in enumerate(images)]
        fields = [0.0 if frame is None else eye.field(frame) for eye, frame in zip(self._eyes, frames, strict=True)]
        with self._lock:
            views, masks = self._resampler(frames, np.array(fields, np.float32))
            range_m, confidence, colour = self._runner(views, masks, self._offsets, self._limits)
        panorama = cv2.cvtColor(colour.astype("<u4")[..., None].view(np.uint8), cv2.COLOR_BGRA2RGB)
        blind = tuple(camera.name for camera, field in zip(self.rig.cameras, fields, strict=True) if field <= 0)
        return OmniResult(range_m, confidence, np.asarray(panorama, np.uint8), blind)

    def _as_bytes(self, index: int, image: Array) -> ByteArray:
        self.check(index, image)
        channels = np.atleast_3d(image)
        return np.ascontiguousarray(to_uint8(channels[..., 0] if channels.shape[2] == 1 else channels[..., :3]))


def _resampler_for(rig: Rig, options: OmniOptions, device: str) -> Resampler:
    if device == "cpu":
        return Resampler(rig, options.grid)
    from geo_perception.omni.device_resampling import DeviceResampler

    return DeviceResampler(rig, options.grid, device)
