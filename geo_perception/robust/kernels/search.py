"""DS-SAC's search: follow the densest region of the residuals, then split the matches and search each side."""

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import SAMPLE_SIZES, Problem, kernel
from geo_perception.robust.kernels.refinement import step, thinned, tune
from geo_perception.robust.kernels.residuals import score, within
from geo_perception.robust.kernels.solvers import equations, solve


@kernel
def closest(squares: Array, subset: Array, count: int) -> Array:
    """About `count` of the subset, with the smallest errors: by bisection on their bits, which sort as they do."""
    bits, keys = squares.view(np.int32), np.empty(len(subset), np.int32)
    for i in range(len(subset)):
        keys[i] = bits[subset[i]] & 0x7FFFFFFF
    limit = np.int32(0)
    for bit in range(30, 14, -1):
        trial, below = np.int32(limit | (1 << bit)), 0
        for i in range(len(keys)):
            below += keys[i] < trial
        if below < count:
            limit = trial
    chosen, found = np.empty(len(subset) + 1, np.int64), 0
    for i in range(len(subset)):
        chosen[found] = subset[i]
        found += keys[i] >> 15 <= limit >> 15
    return chosen[:found]


@kernel
def algebraic_error(model: Array, rows: Array, i: int) -> float:
    """What the model leaves of one of the `equations`."""
    gap = 0.0
    for j in range(9):
        gap += model[j] * rows[j, i]
    return gap


@kernel
def fit(problem: Problem, chosen: Array, previous: Array) -> Array:
    """The linear solution that leaves the least residual on the chosen matches; `previous` if there is none."""
    models = solve(problem, chosen)
    if len(models) == 1:
        return models[0]
    rows, least, best = equations(problem, chosen), np.inf, previous
    for k in range(len(models)):
        total, model = 0.0, models[k]
        for i in range(rows.shape[1]):
            gap = algebraic_error(model, rows, i)
            total += gap * gap
        if total < least:
            least, best = total, model
    return best


@kernel
def walk(problem: Problem, subset: Array, model: Array, sizes: Array, promise: float) -> tuple[float, Array, int]:
    """Refit to the closest matches at each size in turn. Gives the best score, its model and its size.

    A model that has the share `promise` of the best score is also refitted to all its inliers.
    """
    errors, squares = np.empty(problem.points.shape[1], np.float32), np.empty(problem.points.shape[1], np.float32)
    best, winner, best_size = score(problem, model, squares, -1.0), model, len(subset)
    score(problem, model, errors, np.inf)  # a poor model's idea of orientation must not decide the ranking
    for size in sizes:
        model = fit(problem, closest(errors, subset, size), model)
        if score(problem, model, errors, np.inf) < promise * best:
            continue
        value, inliers = score(problem, model, squares, -1.0), within(squares, 2.0)
        if value > best:
            best, winner, best_size = value, model, size
        if len(inliers) > SAMPLE_SIZES[problem.kind]:
            refitted = step(problem, model, thinned(inliers), 1.0)
            value = score(problem, refitted, squares, best)
            if value > best:
                best, winner, best_size, model = value, refitted, size, refitted
                score(problem, model, errors, np.inf)
    return best, winner, best_size


@kernel
def sides(problem: Problem, subset: Array, model: Array) -> tuple[Array, Array]:
    """Split by the sign of each match's first linear equation."""
    rows, parts, counts = equations(problem, subset), np.empty((2, len(subset)), np.int64), np.zeros(2, np.int64)
    for i in range(len(subset)):
        side = int(algebraic_error(model, rows, i) >= 0)
        parts[side, counts[side]] = subset[i]
        counts[side] += 1
    return parts[0, : counts[0]], parts[1, : counts[1]]


@kernel
def search(problem: Problem, start: Array, stride: float, floor: float, promise: float) -> tuple[float, Array]:
    """Search a set of matches, scoring on all. `stride` and `floor` are shares of it."""
    smallest = max(int(floor * len(start)), SAMPLE_SIZES[problem.kind] + 1)
    pace, pending = max(round(stride * len(start)), 1), [start]
    best, winner = 0.0, np.zeros(9)
    while pending:
        subset = pending.pop()
        first = fit(problem, subset, winner)
        value, model, size = walk(problem, subset, first, np.arange(len(subset) - pace, smallest - 1, -pace), promise)
        model = walk(problem, subset, model, np.arange(size + pace, len(subset) // 2 + 1, pace), promise)[1]
        value, model = tune(problem, model, best)
        if value > best:
            best, winner = value, model
        for part in sides(problem, subset, model):
            if smallest <= len(part) < len(subset):
                pending.append(part)
    return best, winner
