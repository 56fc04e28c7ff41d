"""One estimate from start to finish: rank, search, judge, refine."""

import math
import time
from dataclasses import replace

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.robust.fit import Fit, Status
from geo_perception.robust.kernels.algebra import skew
from geo_perception.robust.kernels.problem import ESSENTIAL, FUNDAMENTAL, HOMOGRAPHY, Problem
from geo_perception.robust.kernels.refinement import polish
from geo_perception.robust.kernels.search import fit
from geo_perception.robust.kernels.support import pose_of
from geo_perception.robust.matches import Matches
from geo_perception.robust.strategy import Strategy
from geo_perception.robust.verdict import Support, rotation_alone

METHODS = ("ranked", "paper", "least_squares")
FEWEST_MATCHES = (4, 8, 6)  # for H, F and E
MOST_SEARCHED = 4096  # more matches only sharpen a model, which the final refinement does with all of them
POLISH_REACH, POLISH_SCALE, POLISH_STEPS = 2.0, 0.4, 5  # the first two in thresholds, which for F and E are narrowed
WIDE = 1e6  # thresholds: a reach that takes every match, and a scale that makes the loss least squares


def estimate(matches: Matches, method: str, budget_s: float | None) -> Fit:
    started = time.perf_counter()
    if method not in METHODS:
        raise InputError(f"method is {method!r}; choose one of {', '.join(METHODS)}")
    if budget_s is not None and not budget_s > 0:
        raise InputError(f"budget_s is {budget_s}; expected a positive number of seconds, or None")
    result = _estimate(matches, method, started + (budget_s or math.inf))
    return replace(result, seconds=time.perf_counter() - started)


def _estimate(matches: Matches, method: str, deadline: float) -> Fit:
    rows = matches.usable()
    if len(rows) < FEWEST_MATCHES[matches.kind]:
        return _failure(matches, Status.TOO_FEW_POINTS)
    rows = matches.distinct(rows, method == "ranked")
    if len(rows) < FEWEST_MATCHES[matches.kind]:
        return _failure(matches, Status.IDENTICAL_POINTS)
    maps, few = matches.conditioning(rows), len(rows) <= MOST_SEARCHED
    whole = matches.problem(rows, maps)
    # An even sample of the ranking stands for all of it; if that shows nothing, a rare model may be at the top.
    for part in (slice(None, None, math.ceil(len(rows) / MOST_SEARCHED)), slice(MOST_SEARCHED)):
        strategy = Strategy(whole if few else matches.problem(rows[part], maps), deadline)
        status = _search(strategy, method)
        if status is Status.OK or few:
            break
    result = _finished(matches, whole, maps, strategy, method) if status is Status.OK else _failure(matches, status)
    if result.model is not None and method != "least_squares" and result.inliers.sum() < FEWEST_MATCHES[matches.kind]:
        result = _failure(matches, Status.NO_CONSENSUS)  # the threshold or the coordinates are beyond float32
    return replace(result, searches=strategy.searches, samples=strategy.samples)


def _search(strategy: Strategy, method: str) -> Status:
    problem, everything = strategy.problem, np.arange(strategy.problem.points.shape[1])
    if method == "least_squares" or len(everything) == FEWEST_MATCHES[HOMOGRAPHY]:
        strategy.model = fit(problem, everything, strategy.model)
    elif method == "paper":
        strategy.paper()
    else:
        strategy.explore()
    support = Support(problem, strategy.model)
    trusted = method == "least_squares"  # the caller vouches for every match
    supported = not trusted and support.beats_chance()
    if support.is_collinear(support.inliers if supported else everything):
        return Status.COLLINEAR_POINTS
    if not (trusted or supported) or not strategy.model.any():
        return Status.NO_CONSENSUS
    if method == "ranked":
        strategy.narrow()
        strategy.sharpen()
    return Status.OK


def _finished(matches: Matches, whole: Problem, maps: Array, strategy: Strategy, method: str) -> Fit:
    reach, scale = (WIDE, WIDE) if method == "least_squares" else (POLISH_REACH, POLISH_SCALE)
    problem = strategy.problem
    everything = whole if matches.kind == HOMOGRAPHY else whole._replace(metric=problem.metric)
    model = polish(everything, strategy.model, reach, scale, POLISH_STEPS)
    if not np.isfinite(model).all():
        model = strategy.model
    if matches.kind == ESSENTIAL:
        return _posed(matches, problem, model)
    planar = matches.kind == FUNDAMENTAL and Support(problem, model).lacks_parallax(strategy.parallax)
    return _success(matches, matches.restored(model, maps), Status.PLANAR_SCENE if planar else Status.OK)


def _posed(matches: Matches, problem: Problem, model: Array) -> Fit:
    support = Support(problem, model)
    inliers = support.inliers if len(support.inliers) else np.arange(len(support.squares))
    rotation, (x, y, z) = pose_of(problem, model, inliers)
    if not np.abs(rotation @ rotation.T - np.eye(3)).max() < 1e-6:  # the solver broke down
        return _failure(matches, Status.NO_CONSENSUS)
    turn, parallax = rotation_alone(problem, inliers, rotation)
    if support.lacks_parallax(parallax):
        rotation, translation, status = turn, np.zeros(3), Status.PURE_ROTATION
    else:
        translation, status = np.array([x, y, z]), Status.OK
    essential = skew(x, y, z).reshape(3, 3) @ rotation
    return replace(_success(matches, essential, status), R=rotation, t=translation)


def _success(matches: Matches, model: FloatArray, status: Status) -> Fit:
    errors = matches.errors(model)
    return Fit(model, errors <= matches.threshold, errors, matches.threshold, status)


def _failure(matches: Matches, status: Status) -> Fit:
    count = matches.columns.shape[1]
    return Fit(None, np.zeros(count, bool), np.full(count, np.inf), matches.threshold, status)
