"""The matches as the compiled kernels take them."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba

from geo_perception.arrays import Array

HOMOGRAPHY, FUNDAMENTAL, ESSENTIAL = range(3)
SAMPLE_SIZES = (4, 7, 5)

f32: Any = numba.float32
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiled, cached and free of the GIL. Fast maths, except that NaN and infinity keep their meaning."""
    options = {"contract", "reassoc", "arcp", "nsz"}
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=options, error_model="numpy")(function))


class Problem(NamedTuple):
    """A model is 9 numbers, row by row. With p in the first image and q in the second, q ~ H p or q' F p = 0."""

    kind: int
    points: Array  # (6, N) float64: p, then q, conditioned; the most promising match first
    singles: Array  # (12, N) float32, which scores twice as fast: the same, then both as unit vectors
    metric: Array  # (6,) one threshold along each axis, squared. Every error is in thresholds
