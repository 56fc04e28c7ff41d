"""Measurements for judging a model: how its support compares with chance, and what else would explain it."""

import math

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.algebra import cofactors, entries, epipole, match, product, skew
from geo_perception.robust.kernels.problem import HOMOGRAPHY, Problem, kernel
from geo_perception.robust.kernels.residuals import measure
from geo_perception.robust.kernels.sampling import draw

SHUFFLES, SHUFFLED_REACH = 2, 4.0  # wider than the threshold, so that there are hits to count
LINE_TRIALS = 16


@kernel
def log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


@kernel
def log_false_alarms(total: int, inliers: int, free: int, chance: float) -> float:
    """How many models with this support random matches would give, if each model can fit `free` of them exactly."""
    if inliers <= free:
        return np.inf
    return log_choose(total, free) + log_choose(total - free, inliers - free) + (inliers - free) * math.log(chance)


@kernel
def chance_of_inlier(problem: Problem, model: Array) -> float:
    """For a random match: over an evenly filled image or, if that is more, as these points cluster."""
    count, dimensions = problem.points.shape[1], 2 if problem.kind == HOMOGRAPHY else 1
    mixed, squares, hits = problem.singles.copy(), np.empty(count, np.float32), 0
    for shuffle in range(SHUFFLES):  # every point gets another's partner
        shift = max(count * (shuffle + 1) // (2 * SHUFFLES + 1), 1)
        for k in range(3, 6):
            for i in range(count):
                mixed[k, i] = problem.singles[k, i + shift - (count if i + shift >= count else 0)]
        measure(problem.kind, mixed, problem.metric.astype(np.float32), model.astype(np.float32), squares)
        for i in range(count):
            hits += abs(squares[i]) < SHUFFLED_REACH**2
    spread = (min(problem.points[3].std(), 3) + min(problem.points[4].std(), 3)) / 2
    side = max(math.sqrt(12 / problem.metric[3]) * spread, 1)  # of a square with that spread, in thresholds
    return min(max(math.pi / side**dimensions, hits / (SHUFFLES * count * SHUFFLED_REACH**dimensions)), 1.0)


@kernel
def parallax_under(problem: Problem, rotation: Array) -> Array:
    """How far each match is, in thresholds, from where a rotation alone would put it."""
    m0, m1, m2, m3, m4, m5, m6, m7, m8 = entries(rotation.ravel())
    rays, parallax = problem.singles[6:], np.empty(problem.points.shape[1])
    for i in range(len(parallax)):
        x, y, z, u, v, w = match(rays, i)
        a, b, c = m0 * x + m1 * y + m2 * z - u, m3 * x + m4 * y + m5 * z - v, m6 * x + m7 * y + m8 * z - w
        parallax[i] = math.sqrt(2 * (a * a + b * b + c * c) / (problem.metric[0] + problem.metric[3]))
    return parallax


@kernel
def off_line(problem: Problem, subset: Array, reach: float) -> Array:
    """Which matches are further than `reach` from the line, in either image, that holds most of the subset."""
    points, metric = problem.points, problem.metric
    best, most, farthest = (0, 0.0, 0.0, 0.0), -1, 0.0
    for trial in range(LINE_TRIALS):
        pair, at = draw(trial // 2, subset, 2), 3 * (trial % 2)
        x, y, z, u, v, w = (
            points[at, pair[0]],
            points[at + 1, pair[0]],
            points[at + 2, pair[0]],
            points[at, pair[1]],
            points[at + 1, pair[1]],
            points[at + 2, pair[1]],
        )
        a, b, c = y * w - z * v, z * u - x * w, x * v - y * u
        limit, count = reach * math.sqrt(metric[at] * a * a + metric[at + 1] * b * b + metric[at + 2] * c * c), 0
        for i in subset[:200]:
            count += abs(a * points[at, i] + b * points[at + 1, i] + c * points[at + 2, i]) < limit
        if count > most:
            best, most, farthest = (at, a, b, c), count, limit
    at, a, b, c = best
    return np.abs(a * points[at] + b * points[at + 1] + c * points[at + 2]) >= farthest


@kernel
def pose_of(problem: Problem, model: Array, inliers: Array) -> tuple[Array, Array]:
    """Of the four poses in an essential matrix of unit length, the one that puts most inliers in front."""
    tx, ty, tz = epipole(model)
    along, across = 2 * cofactors(model), math.sqrt(2) * product(skew(tx, ty, tz), model)  # R = along -+ across
    turn, lead, rays = 0.0, 0.0, problem.singles[6:]
    for i in inliers:
        ray, aligned, crossed = match(rays, i), 0.0, 0.0
        for j in range(3):
            for k in range(3):
                crossed += ray[3 + j] * across[3 * j + k] * ray[k]
                aligned += (tx, ty, tz)[j] * along[3 * j + k] * ray[k]
        parallax = tx * ray[3] + ty * ray[4] + tz * ray[5] - aligned
        turn += crossed
        lead += parallax / (abs(parallax) + math.sqrt(problem.metric[3]))  # distant points hardly vote
    rotation = along + across if turn > 0 else along - across
    return rotation.reshape(3, 3), np.array((tx, ty, tz)) * (1.0 if lead >= 0 else -1.0)
