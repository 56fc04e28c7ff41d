"""How much of its field a camera really sees in this image.

Few calibrations say where the lens's circle ends, and none says that the cap is on. The black beyond the
circle would match the next camera's black, and a covered camera would spoil every match.
"""

import cv2
import numpy as np

from geo_perception.arrays import ByteArray, FloatArray
from geo_perception.geometry import Camera
from geo_perception.omni.resampling import remap

RINGS = np.radians(np.arange(1, 150, 1.5))  # angles from the axis
SPOKES = 64
# Where the calibration states no field of view. Further out, lens models extrapolate and lenses show their own rims.
USUAL_FIELD = np.radians(110)
DARK = 0.2  # of the way from the image's black to the inner field's median brightness
LIT_SHARE = 0.3  # of a ring, for it to be inside the lens's circle
RIM = np.radians(3)  # the circle's edge is soft and a little off centre
MIN_DETAIL = 2.5  # grey levels above the noise, on the most detailed hundredth of the field
# Two interleaved sets of pixels around each probe: they share the scene, but not the noise.
_PATCH = np.array([[(0, 0), (1, 1), (2, 2), (3, 3), (0, 2), (3, 1)], [(0, 1), (1, 0), (2, 3), (3, 2), (1, 2), (2, 1)]])


class Eyesight:
    def __init__(self, camera: Camera) -> None:
        angle, around = RINGS[:, None], np.linspace(0, 2 * np.pi, SPOKES, endpoint=False)
        axes = np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around), np.cos(angle)
        pixels = camera.project(np.stack(np.broadcast_arrays(*axes), -1))
        self._widest = float(USUAL_FIELD) if camera.max_angle == np.pi else np.pi
        self._valid = np.isfinite(pixels[..., 0])  # (ring, spoke)
        self._probes = (np.nan_to_num(pixels) / (camera.width, camera.height)).astype(np.float32)

    def field(self, image: ByteArray) -> float:
        """The angle from the axis within which the image is lit; 0 if the camera is black or covered."""
        first, second = self._sample(image)
        brightness, noise = (first + second) / 2, (first - second) / 2
        levels = brightness[self._valid]
        if not levels.size:
            return 0.0
        black, usual = np.quantile(levels, 0.02), np.median(levels[: levels.size // 2 + 1])
        lit = (self._valid & (brightness > black + DARK * (usual - black))).sum(1) > LIT_SHARE * self._valid.sum(1)
        if not lit.any():
            return 0.0
        last = np.flatnonzero(lit)[-1]
        within = self._valid & (0.85 * RINGS[last] > RINGS)[:, None]  # the rim is an edge, even under a cover
        triples = within[:-2] & within[1:-1] & within[2:]
        if triples.any():
            detail, grain = (np.quantile(np.abs(np.diff(x, 2, 0))[triples] / 2, 0.99) for x in (brightness, noise))
            if detail < MIN_DETAIL + 1.3 * grain:
                return 0.0
        return min(float(RINGS[last] - RIM), self._widest) if self._valid[last + 1 :].any() else self._widest

    def _sample(self, image: ByteArray) -> FloatArray:
        """Mean grey level of each half of each probe's patch, (2, ring, spoke)."""
        corners = self._probes * np.array(image.shape[1::-1], np.float32) - 1.5
        pixels = (corners.astype(np.int16) + _PATCH.astype(np.int16)[:, :, None, None]).reshape(-1, SPOKES, 2)
        samples = remap(image, pixels, cv2.INTER_NEAREST)
        grey = cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY) if samples.ndim == 3 else samples
        return grey.reshape(2, -1, len(RINGS), SPOKES).mean(1, np.float32)
