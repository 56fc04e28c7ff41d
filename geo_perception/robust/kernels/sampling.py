"""Minimal samples from a fixed sequence, for when the search alone is not convincing."""

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.algebra import entries, match, product, rescale, skew
from geo_perception.robust.kernels.problem import SAMPLE_SIZES, Problem, kernel
from geo_perception.robust.kernels.residuals import score
from geo_perception.robust.kernels.solvers import solve


@kernel
def scramble(state: int) -> int:
    """SplitMix64's mixing function, as a non-negative integer."""
    z = np.uint64(state) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1)))


@kernel
def draw(number: int, pool: Array, count: int) -> Array:
    """The sequence's sample of this number: `count` different members of the pool."""
    chosen, state, found = np.empty(count, np.int64), number, 0
    while found < count:
        state = scramble(state)
        chosen[found] = pool[state % len(pool)]
        fresh = True
        for k in range(found):
            fresh &= chosen[k] != chosen[found]
        found += fresh
    return chosen


@kernel
def beyond_plane(problem: Problem, pair: Array, plane: Array) -> Array:
    """The fundamental matrix of a plane's homography and two matches off it: their parallax points at the epipole."""
    lines, (m0, m1, m2, m3, m4, m5, m6, m7, m8) = np.empty((2, 3)), entries(plane)
    for n in range(2):
        x, y, z, u, v, w = match(problem.points, pair[n])
        a, b, c = m0 * x + m1 * y + m2 * z, m3 * x + m4 * y + m5 * z, m6 * x + m7 * y + m8 * z
        lines[n, 0], lines[n, 1], lines[n, 2] = b * w - c * v, c * u - a * w, a * v - b * u
    f, g = lines[0], lines[1]
    model = product(skew(f[1] * g[2] - f[2] * g[1], f[2] * g[0] - f[0] * g[2], f[0] * g[1] - f[1] * g[0]), plane)
    rescale(model, 1.0)
    return model.reshape(1, 9)


@kernel
def sample(problem: Problem, pool: Array, sizes: Array, first: int, extra: int, plane: Array, keep: int) -> Array:
    """The `keep` best models of one sample from each prefix of the pool that `sizes` names.

    A sample has `extra` matches beyond the fewest. Given a `plane`, the samples are pairs of matches off it.
    """
    squares, values, kept = np.empty(problem.points.shape[1], np.float32), np.zeros(keep), np.zeros((keep, 9))
    for n in range(len(sizes)):
        if len(plane):
            models = beyond_plane(problem, draw(first + n, pool[: sizes[n]], 2), plane)
        else:
            models = solve(problem, draw(first + n, pool[: sizes[n]], SAMPLE_SIZES[problem.kind] + extra))
        for k in range(len(models)):
            worst = values.argmin()
            value = score(problem, models[k], squares, values[worst])
            if value > values[worst]:
                values[worst], kept[worst] = value, models[k]
    return kept[values > 0]
