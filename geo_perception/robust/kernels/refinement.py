"""Gauss-Newton on the geometric error. Each kind of model supplies its residuals and the directions it may move in."""

import math

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.algebra import (
    add_gram,
    add_scaled,
    cofactors,
    dot,
    entries,
    factorise,
    match,
    product,
    rescale,
    skew,
    substitute,
    transposed,
)
from geo_perception.robust.kernels.problem import ESSENTIAL, FUNDAMENTAL, HOMOGRAPHY, SAMPLE_SIZES, Problem, kernel
from geo_perception.robust.kernels.residuals import score, within

BLOCK, ENOUGH = 64, 192
HOPELESS = 0.6  # of the best score, after two refits
TUNING_REACHES = (3.0, 2.0, 1.5, 1.0, 1.0)  # in thresholds


@kernel
def constrain(kind: int, model: Array) -> None:
    """Move a matrix that is nearly a model of this kind onto one, of unit length."""
    rescale(model, 1.0)
    if kind == HOMOGRAPHY:
        return
    for _ in range(12):  # Newton's method on the determinant; for E, also Schulz's on the other singular values
        normal = cofactors(model)
        size = dot(normal, normal)
        third = dot(normal, model) / (3 * size)
        add_scaled(model, -third, normal)
        if kind == ESSENTIAL:
            add_scaled(model, -2 / 3, product(product(model, transposed(model)), model))
        rescale(model, 1.0)
        if abs(third) < 1e-8 and (kind == FUNDAMENTAL or size > 0.25 - 1e-14):
            return


@kernel
def directions(kind: int, model: Array) -> Array:
    """Vectors that span the models near this one."""
    if kind == ESSENTIAL:
        turns = np.empty((6, 9))
        for axis in range(3):
            generator = skew(1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
            left, right = product(generator, model), product(model, generator)
            for k in range(9):
                turns[axis, k], turns[3 + axis, k] = left[k], right[k]
        return turns
    free, normal = np.empty((9, 9)), cofactors(model)
    share = 1 / dot(normal, normal) if kind == FUNDAMENTAL else 0.0
    for i in range(9):
        for k in range(9):
            free[i, k] = (i == k) - model[i] * model[k] - share * normal[i] * normal[k]
    return free


@kernel
def normal_equations(problem: Problem, model: Array, chosen: Array, softness: float) -> Array:
    """J'J of nine derivatives and the residual, each match under its Cauchy weight, and two rows of zeros.

    The matches go in blocks of a fixed size, so that every loop compiles to whole vector instructions.
    """
    m0, m1, m2, m3, m4, m5, m6, m7, m8 = entries(model)
    w0, w1, w2, w3, w4, w5 = match(problem.metric.reshape(6, 1), 0)
    points, rows, normal = np.empty((6, BLOCK)), np.zeros((12, BLOCK)), np.zeros((12, 12))
    size = BLOCK // 2 if problem.kind == HOMOGRAPHY else BLOCK
    for start in range(0, len(chosen), size):
        count = min(size, len(chosen) - start)
        for n in range(size):
            i = np.uint64(chosen[start + min(n, count - 1)])
            for k in range(6):
                points[k, n] = problem.points[k, i]
        if problem.kind == HOMOGRAPHY:
            for n in range(BLOCK // 2):
                x, y, z, u, v, w = match(points, n)
                inverse = 1 / (m6 * x + m7 * y + m8 * z)
                a, b = (m0 * x + m1 * y + m2 * z) * inverse, (m3 * x + m4 * y + m5 * z) * inverse
                weight = (n < count) / math.sqrt(w3 + softness * ((a - u) ** 2 + (b - v) ** 2))
                other = n + BLOCK // 2
                rows[9, n], rows[9, other] = weight * (a - u), weight * (b - v)
                for k in range(3):
                    slope = weight * inverse * points[k, n]
                    rows[k, n], rows[6 + k, n], rows[3 + k, other], rows[6 + k, other] = (
                        slope,
                        -a * slope,
                        slope,
                        -b * slope,
                    )
        else:
            for n in range(BLOCK):
                x, y, z, u, v, w = match(points, n)
                a, b, c = m0 * x + m1 * y + m2 * z, m3 * x + m4 * y + m5 * z, m6 * x + m7 * y + m8 * z
                d, e, f = m0 * u + m3 * v + m6 * w, m1 * u + m4 * v + m7 * w, m2 * u + m5 * v + m8 * w
                gap, steepness = (
                    a * u + b * v + c * w,
                    w0 * d * d + w1 * e * e + w2 * f * f + w3 * a * a + w4 * b * b + w5 * c * c,
                )
                weight, pull = (n < count) / math.sqrt(steepness + softness * gap * gap), gap / steepness
                rows[9, n] = weight * gap
                for k, back in ((0, w0 * d), (1, w1 * e), (2, w2 * f)):
                    p = weight * points[k, n]
                    moved = p - weight * pull * back
                    rows[k, n] = u * moved - pull * w3 * a * p
                    rows[3 + k, n] = v * moved - pull * w4 * b * p
                    rows[6 + k, n] = w * moved - pull * w5 * c * p
        add_gram(normal, rows)
    return normal


@kernel
def step(problem: Problem, model: Array, chosen: Array, scale: float) -> Array:
    """One step on the chosen matches, under a Cauchy loss whose scale is in thresholds."""
    kind, normal = problem.kind, normal_equations(problem, model, chosen, 1 / scale**2)
    basis = directions(kind, model)
    size = len(basis)
    half, reduced, change = np.zeros((size, 10)), np.zeros((size, size)), np.empty(size)
    for i in range(size):
        for k in range(9):
            for j in range(10):
                half[i, j] += basis[i, k] * normal[k, j]
        change[i] = half[i, 9]
        for j in range(i + 1):
            for k in range(9):
                reduced[i, j] += half[i, k] * basis[j, k]
    factorise(reduced, size, 1e-12)
    substitute(reduced, change)
    moved = model.copy()
    for i in range(size):
        add_scaled(moved, -change[i], basis[i])
    constrain(kind, moved)
    return moved


@kernel
def thinned(chosen: Array) -> Array:
    """An even sample that is enough for a refit while searching."""
    return chosen if len(chosen) <= ENOUGH else chosen[np.arange(ENOUGH) * len(chosen) // ENOUGH]


@kernel
def tune(problem: Problem, model: Array, rival: float) -> tuple[float, Array]:
    """Refit under each threshold in turn, loose to tight, and return the best model met with its score.

    Gives up early on a model that is far behind the `rival` score.
    """
    squares = np.empty(problem.points.shape[1], np.float32)
    best, winner = score(problem, model, squares, -1.0), model
    for turn, reach in enumerate(TUNING_REACHES):
        if turn >= 2 and best < HOPELESS * rival:
            break
        chosen = within(squares, reach)
        if len(chosen) <= SAMPLE_SIZES[problem.kind]:
            break
        model = step(problem, model, thinned(chosen), reach / 2)
        value = score(problem, model, squares, -1.0)
        if value > best:
            best, winner = value, model
    return best, winner


@kernel
def polish(problem: Problem, model: Array, reach: float, scale: float, steps: int) -> Array:
    """Robust least squares on the matches within `reach`, whatever it does to the score."""
    squares = np.empty(problem.points.shape[1], np.float32)
    for _ in range(steps):
        score(problem, model, squares, -1.0)
        chosen = within(squares, reach)
        if len(chosen) <= SAMPLE_SIZES[problem.kind]:
            break
        model = step(problem, model, chosen, scale)
    return model
