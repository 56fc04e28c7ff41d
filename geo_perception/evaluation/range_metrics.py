"""Range against the truth, at every pixel of a panorama or at scattered points."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid

INDEX_STEPS = 192  # OmniMVS's inverse-range steps, from infinity to the nearest range
FARTHEST_M = 100  # for relative errors, so that the sky's stay finite


@dataclass(frozen=True)
class RangeScore:
    """Means and medians are over answered points. In the percentages, a point with no answer is wrong."""

    points: int
    coverage: float
    index_mae: float  # inverse-range error, in % of the steps
    bad3_pct: float  # index error above 3
    median_rel: float
    within_10_pct: float
    bad1_pct: float
    bad5_pct: float
    index_rms: float


def inverse_range(range_m: FloatArray) -> FloatArray:
    """0 for the sky; NaN where there is no answer, which includes "too close"."""
    return 1 / np.where(range_m > 0, range_m, np.nan).astype(np.float64)


def relative_error(range_m: FloatArray, truth_m: FloatArray) -> FloatArray:
    got, want = (np.maximum(inverse_range(x), 1 / FARTHEST_M) for x in (range_m, truth_m))
    return np.abs(want / got - 1)


def score_range(range_m: FloatArray, truth_m: FloatArray, min_range_m: float) -> RangeScore:
    """Truth that is unknown or nearer than `min_range_m` is left out."""
    if range_m.shape != truth_m.shape:
        raise InputError(f"the range is {range_m.shape} but the truth is {truth_m.shape}; expected the same shape")
    range_m, truth_m = range_m[truth_m >= min_range_m], truth_m[truth_m >= min_range_m]
    index = np.abs(inverse_range(range_m) - inverse_range(truth_m)) * min_range_m * 100 * (1 - 1 / INDEX_STEPS)
    relative = relative_error(range_m, truth_m)[truth_m <= FARTHEST_M]
    if not np.isfinite(relative).any():
        raise InputError(f"no point from {min_range_m:.2f} to {FARTHEST_M} m has both a range and a truth")
    bad1, bad3, bad5 = (float(100 * np.mean(~(index <= limit))) for limit in (1, 3, 5))
    return RangeScore(
        points=index.size,
        coverage=float(np.isfinite(index).mean()),
        index_mae=float(np.nanmean(index)),
        bad3_pct=bad3,
        median_rel=float(np.nanmedian(relative)),
        within_10_pct=float(100 * np.mean(relative <= 0.1)),
        bad1_pct=bad1,
        bad5_pct=bad5,
        index_rms=float(np.sqrt(np.nanmean(index**2))),
    )


def score_points(
    range_m: FloatArray, directions: FloatArray, truth_m: FloatArray, min_range_m: float, band_deg: float = 90
) -> RangeScore:
    """A panorama at the pixel under each true point that lies within `band_deg` of the horizon."""
    height, width = range_m.shape
    column, row = ErpGrid(height, width).project(directions.astype(np.float64)).T + 0.5
    inside = np.abs(90 - 180 * row / height) <= band_deg
    found = range_m[row.astype(int).clip(0, height - 1), column.astype(int) % width]
    return score_range(found[inside], truth_m[inside], min_range_m)


def mean_score(scores: Sequence[RangeScore]) -> RangeScore:
    """Every frame counts the same, as in the papers, whose RMS too is a mean over frames. `points` is the total."""
    return RangeScore(sum(score.points for score in scores), *np.mean([astuple(s)[1:] for s in scores], 0).tolist())


def completed(range_m: FloatArray, min_range_m: float) -> FloatArray:
    """A panorama with an answer everywhere, like those of the papers' networks.

    What is too close lies at `min_range_m`, and what is unknown takes the range of the nearest known pixel.
    """
    unknown = np.isnan(range_m)
    if unknown.all():
        raise InputError("no pixel has a range; check that the images are not blank and fit the calibration")
    width = range_m.shape[1]
    rows, columns = distance_transform_edt(np.tile(unknown, 3), return_distances=False, return_indices=True)
    return np.maximum(range_m[rows, columns % width][:, width : 2 * width], min_range_m)
