"""Aligning a result to the truth by robust point-to-plane ICP, from several starts."""

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.mismatch import Overlap
from geo_perception.evaluation.mesh.motions import PARAMETERS, about, apply, step_of
from geo_perception.evaluation.mesh.surface import Surface

_ROUGH_POINTS, _FINE_POINTS, _STEPS = 400, 10_000, 30
_REJECTED_MEDIANS = 6  # Tukey's weight is zero from here: four standard deviations of a normal error
_ALWAYS_KEPT = 0.02  # of the radius: a floor that fits at once must not have the walls rejected
_LONGEST_STEP = 0.3  # radians, or the result's radii; the linearisation holds to about here
_UNCONSTRAINED = 0.01  # a motion that the shape resists less than this, such as a plane's slide, is not made
_SETTLED = 1e-7
_JUDGED_WITHIN = 0.05  # of the truth's size
_CLEARLY_BETTER = 0.8  # the misfit of a later start against an earlier's, so that a symmetric shape isn't flipped
_HALF_TURNS = ((1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1))


def align_icp(result: Surface, truth: Surface, motion: str) -> FloatArray:
    """`truth_from_result`. It starts as given, with the centres matched, and with the principal axes matched too."""
    if result.size == 0 or truth.size == 0:
        raise InputError("a single point can't be aligned")
    scale = truth.size / result.size if motion == "similarity" else 1.0
    turns = [np.eye(3), *(truth.axes.T @ np.diag(signs) @ result.axes for signs in _HALF_TURNS)]
    overlap, least = Overlap(result, truth), np.inf
    best: FloatArray = np.eye(4)
    for start in (np.eye(4), *(about(result.centre, truth.centre, scale * turn) for turn in turns)):
        fitted = _refined(start, result.sketch[:_ROUGH_POINTS], truth, PARAMETERS[motion])
        there, back = overlap.gaps(fitted, _JUDGED_WITHIN * truth.size)
        # A result that may shrink fits anywhere, so then it must also cover the truth.
        misfit = there.mean() + back.mean() if motion == "similarity" else min(there.mean(), back.mean())
        if misfit < _CLEARLY_BETTER * least:
            best, least = fitted, misfit
    return _refined(best, result.sketch[:_FINE_POINTS], truth, PARAMETERS[motion])


def _refined(truth_from_result: FloatArray, source: FloatArray, truth: Surface, unknowns: int) -> FloatArray:
    points = apply(truth_from_result, source)
    distances, places = truth.nearest(points)
    for _ in range(_STEPS):
        pivot = np.median(points, axis=0)
        radius = float(np.median(np.linalg.norm(points - pivot, axis=1)))
        if radius == 0:
            break
        limit = max(_REJECTED_MEDIANS * float(np.median(np.abs(distances))), _ALWAYS_KEPT * radius)
        arms, normals, fits = (points - pivot) / radius, truth.normals(places), _fits(distances, limit)
        heights = ((points - truth.points(places)) * normals).sum(1) / radius
        slopes = np.column_stack([normals, np.cross(arms, normals), (arms * normals).sum(1)])[:, :unknowns]
        step = np.linalg.lstsq(slopes * fits[:, None], -heights * fits, rcond=_UNCONSTRAINED)[0]
        length = float(np.linalg.norm(step))
        if length < _SETTLED:
            break
        # A mesh's distances must fall, or a ball would roll on its facets. A cloud's stop at its spacing.
        for share in (1, 1 / 4):
            trial = step_of(step * share / max(1, length / _LONGEST_STEP), pivot, radius) @ truth_from_result
            points = apply(trial, source)
            distances, places = truth.nearest(points)
            if truth.mesh.is_cloud or np.sum(_fits(distances, limit) ** 3) > np.sum(fits**3):
                break
        else:
            break
        truth_from_result = trial
    return truth_from_result


def _fits(distances: FloatArray, limit: float) -> FloatArray:
    """Squared, these are Tukey's weights; cubed, one minus his loss."""
    return np.maximum(1 - (distances / limit) ** 2, 0)
