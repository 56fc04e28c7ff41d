"""From distances to figures."""

import math
from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import FloatArray


@dataclass(frozen=True)
class SignedDistances:
    """Positive is outside the truth: a result that is too fat."""

    mean: float
    median: float
    deviation: float
    outside: float  # the share of positive ones


def summarise_signed(distances: FloatArray) -> SignedDistances:
    mean, median, deviation = (float(measure(distances)) for measure in (np.mean, np.median, np.std))
    return SignedDistances(mean, median, deviation, float(np.mean(distances > 0)))


def holding(distances: FloatArray, percent: float) -> float:
    """The least distance within which that many percent lie."""
    rank = math.ceil(len(distances) * percent / 100) - 1
    return float(np.partition(distances, rank)[rank])


def mean_under(distances: FloatArray, cutoff: float) -> float | None:
    kept = distances[distances < cutoff]
    return float(kept.mean()) if len(kept) else None


def harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b > 0 else 0.0
