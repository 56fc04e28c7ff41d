"""Range as a picture for people: near is red, far is blue."""

import cv2
import numpy as np

from geo_perception.arrays import ByteArray, FloatArray

UNKNOWN_RGB = (0, 0, 0)
TOO_CLOSE_RGB = (255, 0, 255)
BEYOND_REACH_RGB = (255, 255, 255)

_SHADES = 253  # what the three colours above leave of a byte
_UNKNOWN, _TOO_CLOSE, _BEYOND_REACH = range(_SHADES, 256)


def _palette() -> ByteArray:
    """(256, 1, 3) RGB. Turbo's darkest blues are left out, as they look like unknown."""
    turbo = cv2.applyColorMap(np.linspace(12, 250, _SHADES).astype(np.uint8), cv2.COLORMAP_TURBO)
    colours = np.vstack([turbo.reshape(-1, 3)[:, ::-1], UNKNOWN_RGB, TOO_CLOSE_RGB, BEYOND_REACH_RGB])
    return colours.astype(np.uint8)[:, None]


_PALETTE = _palette()


def colour_range(range_m: FloatArray, min_range_m: float) -> ByteArray:
    """(H, W, 3) RGB. The scale depends on `min_range_m` alone, so a colour is the same range in every frame."""
    # The root of inverse range spends half of the colours beyond four times the nearest range.
    nearness = np.sqrt(min_range_m / np.fmax(range_m, min_range_m))
    shade = (nearness * (_SHADES - 1)).astype(np.uint8)
    shade[np.isnan(range_m)] = _UNKNOWN
    shade[range_m == -np.inf] = _TOO_CLOSE
    shade[range_m == np.inf] = _BEYOND_REACH
    return np.asarray(cv2.applyColorMap(shade, _PALETTE), np.uint8)
