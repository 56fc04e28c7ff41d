"""Models from a set of matches by linear least squares. A minimal sample is only the smallest such set."""

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.algebra import add_gram, add_scaled, cofactors, dot, factorise, rescale, substitute
from geo_perception.robust.kernels.five_point import essential_matrices
from geo_perception.robust.kernels.polynomials import real_roots
from geo_perception.robust.kernels.problem import ESSENTIAL, HOMOGRAPHY, SAMPLE_SIZES, Problem, kernel

_START = np.sin(np.arange(1.0, 37.0) ** 2).reshape(4, 9)  # any four vectors in general position


@kernel
def equations(problem: Problem, chosen: Array) -> Array:
    """The linear system, one column for each equation, (9, n or 2n)."""
    points, count = problem.points, len(chosen)
    rows = np.zeros((9, 2 * count if problem.kind == HOMOGRAPHY else count))
    for n in range(count):
        i = chosen[n]
        u, v, w = points[3, i], points[4, i], points[5, i]
        for k in range(3):
            p = points[k, i]
            if problem.kind == HOMOGRAPHY:
                rows[k, n], rows[6 + k, n], rows[3 + k, count + n], rows[6 + k, count + n] = (
                    w * p,
                    -u * p,
                    w * p,
                    -v * p,
                )
            else:
                rows[k, n], rows[3 + k, n], rows[6 + k, n] = u * p, v * p, w * p
    return rows


@kernel
def smallest_eigenvectors(normal: Array, count: int, iterations: int) -> Array:
    """By inverse iteration, smallest first. `normal` is overwritten."""
    factorise(normal, 9, 1e-15)
    basis = _START[:count].copy()
    for _ in range(iterations):
        for i in range(count):
            vector = basis[i]
            substitute(normal, vector)
            for j in range(i):
                add_scaled(vector, -dot(vector, basis[j]), basis[j])
            rescale(vector, 1.0)
    return basis


@kernel
def singular_matrices(basis: Array) -> Array:
    """basis (2, 9) -> the one or three matrices of rank 2 in its span."""
    a, b = basis[0], basis[1]
    of_a, of_b = cofactors(a), cofactors(b)
    roots = real_roots(np.array((dot(of_a, a) / 3, dot(of_a, b), dot(of_b, a), dot(of_b, b) / 3)))
    models = np.empty((len(roots), 9))
    for k in range(len(roots)):
        for i in range(9):
            models[k, i] = a[i] + roots[k] * b[i]
    return models


@kernel
def solve(problem: Problem, chosen: Array) -> Array:
    """Every model that could explain the chosen matches, (n, 9), each of unit length."""
    kind, normal = problem.kind, np.zeros((9, 9))
    add_gram(normal, equations(problem, chosen))
    iterations = 1 if len(chosen) == SAMPLE_SIZES[kind] else (12, 4, 3)[kind]  # a null space needs only one
    if kind == HOMOGRAPHY:
        return smallest_eigenvectors(normal, 1, iterations)
    basis = smallest_eigenvectors(normal, 9 - SAMPLE_SIZES[kind], iterations)
    models = essential_matrices(basis) if kind == ESSENTIAL else singular_matrices(basis)
    for k in range(len(models)):
        rescale(models[k], 1.0)
    return models
