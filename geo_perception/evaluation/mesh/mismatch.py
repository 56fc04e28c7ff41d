"""Noticing that two surfaces are in different units or frames, and naming the likely cause."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from scipy.spatial import KDTree

from geo_perception.arrays import FloatArray
from geo_perception.evaluation.mesh.motions import about, apply
from geo_perception.evaluation.mesh.scores import harmonic_mean
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.geometry import pose_from_matrix
from geo_perception.io.similarity import scale_of

_PROBES = 500
_NEAR = 0.03  # of a surface's size: well above a sketch's spacing and a fair result's error
_POOR, _GOOD = 0.2, 0.8  # overlaps
_OTHER_SCALE, _BEYOND_ANY_PART = 3, 100  # ratios of size; the second is more than a piece of the truth explains
_LARGER_UNITS = {
    ("m", "mm"): 1000,
    ("m", "cm"): 100,
    ("cm", "mm"): 10,
    ("inches", "mm"): 25.4,
    ("m", "inches"): 1 / 0.0254,
    ("m", "feet"): 1 / 0.3048,
}
_UNITS = _LARGER_UNITS | {(small, large): 1 / factor for (large, small), factor in _LARGER_UNITS.items()}
_ALIGN = "give --transform, or --align icp"


@dataclass(frozen=True)
class Mismatch:
    message: str
    certain: bool  # otherwise the result may just be poor


class Overlap:
    """How much of each surface would lie near the other, if the result were moved."""

    def __init__(self, result: Surface, truth: Surface) -> None:
        self.result, self.truth = result, truth
        self._trees = KDTree(result.sketch), KDTree(truth.sketch)

    def gaps(self, truth_from_result: FloatArray, reach: float) -> tuple[FloatArray, FloatArray]:
        """From probes on the result to the truth, and back, as shares of `reach`. They stop at 1."""
        there = apply(truth_from_result, self.result.sketch[:_PROBES])
        back = apply(np.linalg.inv(truth_from_result), self.truth.sketch[:_PROBES])
        reach_back = reach / abs(scale_of(truth_from_result))
        return (
            np.minimum(self._trees[1].query(there, distance_upper_bound=reach)[0] / reach, 1),
            np.minimum(self._trees[0].query(back, distance_upper_bound=reach_back)[0] / reach_back, 1),
        )

    def shares(self, truth_from_result: FloatArray, reach: float) -> list[float]:
        return [float(np.mean(gaps < 1)) for gaps in self.gaps(truth_from_result, reach)]

    def __call__(self, truth_from_result: FloatArray) -> float:
        return harmonic_mean(*self.shares(truth_from_result, _NEAR * self.truth.size))


def find_mismatch(result: Surface, truth: Surface, *, only_scale: bool = False) -> Mismatch | None:
    """A result that is a piece of the truth, or holds the truth and more, is not a mismatch."""
    if result.size == 0 or truth.size == 0:
        return None
    overlap, ratio = Overlap(result, truth), truth.size / result.size
    as_given = overlap(np.eye(4))
    if as_given >= _GOOD:
        return None
    reach = _NEAR * min(result.size, truth.size)
    small, large = (result, truth) if ratio > 1 else (truth, result)
    on_large, apart = large.share_within(small.sketch[:_PROBES], reach), max(ratio, 1 / ratio)
    is_part, certain = on_large > _GOOD, on_large < _POOR or apart >= _BEYOND_ANY_PART
    if is_part and apart < _BEYOND_ANY_PART:
        return None
    sizes = f"the result is {result.size:.3g} across and the truth {truth.size:.3g}"
    if as_given < _POOR and (units := _likely_units(overlap, ratio, as_given)):
        cause = f"the result is probably in {units[0]} and the truth in {units[1]}"
        return Mismatch(f"{sizes}: {cause}; give --scale {_UNITS[units]:g}", certain)
    if is_part:
        return None
    if as_given < _POOR and apart > _OTHER_SCALE:
        advice = "give --scale, --transform, or --align icp --motion similarity"
        return Mismatch(f"{sizes}: their scales probably differ, as after structure from motion; {advice}", certain)
    return None if only_scale else _frame_mismatch(overlap, as_given)


def _likely_units(overlap: Overlap, ratio: float, as_given: float) -> tuple[str, str] | None:
    """Those that bring the surfaces together, or failing that, their sizes."""
    fits = {units: overlap(np.diag([factor, factor, factor, 1])) for units, factor in _UNITS.items()}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > _POOR + as_given:
        return best
    return next((units for units, factor in _UNITS.items() if 0.8 < ratio / factor < 1.25), None)


def _frame_mismatch(overlap: Overlap, as_given: float) -> Mismatch | None:
    result, truth = overlap.result, overlap.truth
    shift = truth.centre - result.centre
    causes = {
        f"their origins probably differ, by ({', '.join(f'{value:.3g}' for value in shift)}); {_ALIGN}": about(
            result.centre, truth.centre, np.eye(3)
        )
    }
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        linear = np.eye(3)[list(order)] * np.array(signs)[:, None]
        names = ", ".join("-"[: sign < 0] + "xyz"[axis] for axis, sign in zip(order, signs, strict=True))
        advice = _ALIGN if np.linalg.det(linear) > 0 else "that is a mirror image, so export it with the truth's axes"
        causes[f"their axes probably differ, as the result fits as ({names}); {advice}"] = pose_from_matrix(0, linear)
    fits = {cause: overlap(transform) for cause, transform in causes.items()}
    # Of the causes that fit about as well as any, the first that is no mirror image is the plainest.
    best = max(fits, key=lambda cause: (fits[cause] > max(fits.values()) - 0.02, np.linalg.det(causes[cause]) > 0))
    explained = fits[best] > max(_GOOD, as_given + _POOR)
    if not explained and as_given >= _POOR:
        return None
    cause = best if explained else f"unless the result is that poor, their frames differ; {_ALIGN}"
    disjoint = max(overlap.shares(np.eye(4), max(result.size, truth.size) / 2)) < 0.5
    return Mismatch(f"the result and the truth overlap by {as_given:.0%}: {cause}", disjoint)
