"""Made-up matches, and a run on them that compiles every kernel before a client has to wait for it."""

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.robust import find_essential, find_essential_from_bearings, find_fundamental, find_homography
from geo_perception.robust.estimation import MOST_SEARCHED

SIZE = (1280, 720)
CAMERA = np.array([[800.0, 0, 640], [0, 800, 360], [0, 0, 1]])
_SHIFT_M, _NOISE_PX = (0.8, 0.1, 0.3), 0.3


def made_up_matches(count: int, planar: bool, seed: int = 0) -> tuple[FloatArray, FloatArray]:
    """Pixels of `CAMERA` before and after a step. Every other match is wrong."""
    rng = np.random.default_rng(seed)
    x1 = rng.uniform(0, SIZE, (count, 2))
    depth_m = 6.0 if planar else rng.uniform(3, 12, (count, 1))
    seen = (_rays(x1) * depth_m + _SHIFT_M) @ CAMERA.T
    x2 = seen[:, :2] / seen[:, 2:] + rng.normal(0, _NOISE_PX, (count, 2))
    x2[1::2] = rng.uniform(0, SIZE, (count // 2, 2))
    return x1, x2


def rehearse() -> None:
    for count, planar in ((200, True), (200, False), (MOST_SEARCHED + 200, False)):
        x1, x2 = made_up_matches(count, planar)
        find_homography(x1, x2)
        find_fundamental(x1, x2)
        find_essential(x1, x2, CAMERA)
        find_essential_from_bearings(_rays(x1), _rays(x2))
    x1, x2 = made_up_matches(8, planar=True)
    find_homography(x1[::2], x2[::2])  # four matches are fitted without a search


def _rays(pixels: FloatArray) -> FloatArray:
    return np.asarray(np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(CAMERA).T)
