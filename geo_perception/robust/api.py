"""The estimators. All take the same keywords:

threshold: the largest error of an inlier.
scores: one for each match, higher for a better one. They only guide the search.
method: "ranked"; "paper" for DS-SAC's search alone; "least_squares" for matches with no outliers.
budget_s: stop searching after this long. A result that this cuts short depends on the machine's speed.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.robust.estimation import estimate
from geo_perception.robust.fit import Fit
from geo_perception.robust.kernels.problem import ESSENTIAL, FUNDAMENTAL, HOMOGRAPHY
from geo_perception.robust.matches import Matches, coordinates, inverse_intrinsics, numbers

Finder = Callable[..., Fit]
CLAIMED = 3  # thresholds around a model; without this margin, the tail of its noise would be the next model


def find_homography(
    x1: ArrayLike,
    x2: ArrayLike,
    threshold: float = 3.0,
    scores: ArrayLike | None = None,
    *,
    method: str = "ranked",
    budget_s: float | None = None,
) -> Fit:
    """H with x2 ~ H x1. The error is the distance in the second image, in pixels."""
    return estimate(_matches(HOMOGRAPHY, coordinates(x1, x2, 2), threshold, scores), method, budget_s)


def find_fundamental(
    x1: ArrayLike,
    x2: ArrayLike,
    threshold: float = 1.0,
    scores: ArrayLike | None = None,
    *,
    method: str = "ranked",
    budget_s: float | None = None,
) -> Fit:
    """F with x2' F x1 = 0. The error is Sampson's distance, in pixels."""
    return estimate(_matches(FUNDAMENTAL, coordinates(x1, x2, 2), threshold, scores), method, budget_s)


def find_essential(
    x1: ArrayLike,
    x2: ArrayLike,
    K1: ArrayLike,
    K2: ArrayLike | None = None,
    threshold: float = 1.0,
    scores: ArrayLike | None = None,
    *,
    method: str = "ranked",
    budget_s: float | None = None,
) -> Fit:
    """E, R and t from undistorted pixels. K2 defaults to K1. The error is Sampson's distance, in pixels."""
    intrinsics = np.array([inverse_intrinsics(K1, "K1"), inverse_intrinsics(K1 if K2 is None else K2, "K2")])
    return estimate(_matches(ESSENTIAL, coordinates(x1, x2, 2), threshold, scores, intrinsics), method, budget_s)


def find_essential_from_bearings(
    x1: ArrayLike,
    x2: ArrayLike,
    threshold: float = 0.003,
    scores: ArrayLike | None = None,
    *,
    method: str = "ranked",
    budget_s: float | None = None,
) -> Fit:
    """E, R and t from rays (N, 3), which may point anywhere. The error is Sampson's distance, in radians."""
    sides = coordinates(x1, x2, 3).reshape(2, 3, -1)
    with np.errstate(invalid="ignore"):  # a ray of no length becomes NaN, an outlier
        columns = (sides / np.linalg.norm(sides, axis=1, keepdims=True)).reshape(6, -1)
    return estimate(_matches(ESSENTIAL, columns, threshold, scores), method, budget_s)


def find_several(
    find: Finder, x1: ArrayLike, x2: ArrayLike, *more: Any, max_models: int = 8, **options: Any
) -> list[Fit]:
    """Models in turn, such as a scene's planes, each from the matches that the ones before left."""
    fits: list[Fit] = []
    remaining = numbers(x1, "x1").copy()
    while len(fits) < max_models and (fit := find(remaining, x2, *more, **options)).model is not None:
        fits.append(fit)
        remaining.reshape(len(fit.errors), -1)[fit.errors <= CLAIMED * fit.threshold] = np.nan
    return fits


def find_batch(
    find: Finder, problems: Iterable[Sequence[Any] | Mapping[str, Any]], threads: int = 0, **options: Any
) -> list[Fit]:
    """`find` on all cores. Each problem is its positional arguments, or a mapping of its keywords."""

    def solve(problem: Sequence[Any] | Mapping[str, Any]) -> Fit:
        return find(**{**options, **problem}) if isinstance(problem, Mapping) else find(*problem, **options)

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        return list(pool.map(solve, problems))


def _matches(
    kind: int,
    columns: FloatArray,
    threshold: float,
    scores: ArrayLike | None,
    intrinsics: FloatArray | None = None,
) -> Matches:
    limit = numbers(threshold, "threshold")
    if limit.ndim or not 1e-12 <= limit <= 1e12:
        raise InputError(f"threshold is {threshold}; expected one positive number")
    values = np.zeros(columns.shape[1]) if scores is None else numbers(scores, "scores").ravel()
    if len(values) != columns.shape[1]:
        raise InputError(f"there are {len(values)} scores for {columns.shape[1]} matches; expected one for each")
    return Matches(kind, columns, float(limit), values, intrinsics)
