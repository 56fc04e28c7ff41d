"""Small dense algebra. At these sizes a call into LAPACK costs more than the sums."""

import math

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import kernel


@kernel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def add_scaled(target: Array, factor: float, other: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * other[i]


@kernel
def rescale(a: Array, length: float) -> None:
    factor = length / math.sqrt(dot(a, a))
    for i in range(len(a)):
        a[i] *= factor


@kernel
def add_gram(total: Array, rows: Array) -> None:
    """total += rows @ rows.T, for a multiple of three rows. Nine sums at once share their loads."""
    for i in range(0, len(rows), 3):
        for j in range(0, i + 1, 3):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = 0.0
            for n in range(rows.shape[1]):
                a, b, c, x, y, z = (
                    rows[i, n],
                    rows[i + 1, n],
                    rows[i + 2, n],
                    rows[j, n],
                    rows[j + 1, n],
                    rows[j + 2, n],
                )
                s0, s1, s2 = s0 + a * x, s1 + a * y, s2 + a * z
                s3, s4, s5 = s3 + b * x, s4 + b * y, s5 + b * z
                s6, s7, s8 = s6 + c * x, s7 + c * y, s8 + c * z
            for k, value in enumerate((s0, s1, s2, s3, s4, s5, s6, s7, s8)):
                total[i + k // 3, j + k % 3] += value
                if i != j:
                    total[j + k % 3, i + k // 3] += value


@kernel
def factorise(matrix: Array, size: int, ridge: float) -> None:
    """Cholesky of the leading block plus `ridge` times its trace, in place, with the diagonal inverted."""
    shift = 0.0
    for i in range(size):
        shift += ridge * matrix[i, i]
    for j in range(size):
        pivot = matrix[j, j] + shift
        for k in range(j):
            pivot -= matrix[j, k] ** 2
        matrix[j, j] = 1 / math.sqrt(max(pivot, shift))
        for i in range(j + 1, size):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = total * matrix[j, j]


@kernel
def substitute(factor: Array, vector: Array) -> None:
    """Solve with the result of `factorise`, in place."""
    size = len(vector)
    for i in range(size):
        vector[i] *= factor[i, i]
        for k in range(i + 1, size):
            vector[k] -= factor[k, i] * vector[i]
    for i in range(size - 1, -1, -1):
        vector[i] *= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]


@kernel
def entries(a: Array) -> tuple[float, float, float, float, float, float, float, float, float]:
    """A 3x3 matrix in registers, where a loop that writes to arrays can keep it."""
    return a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]


@kernel
def match(points: Array, i: int) -> tuple[float, float, float, float, float, float]:
    return points[0, i], points[1, i], points[2, i], points[3, i], points[4, i], points[5, i]


@kernel
def product(a: Array, b: Array) -> Array:
    """Of two 3x3 matrices, each as 9 numbers."""
    result = np.empty(9)
    for i in range(0, 9, 3):
        for j in range(3):
            result[i + j] = a[i] * b[j] + a[i + 1] * b[3 + j] + a[i + 2] * b[6 + j]
    return result


@kernel
def transposed(a: Array) -> Array:
    return np.array((a[0], a[3], a[6], a[1], a[4], a[7], a[2], a[5], a[8]))


@kernel
def skew(x: float, y: float, z: float) -> Array:
    return np.array((0.0, -z, y, z, 0.0, -x, -y, x, 0.0))


@kernel
def cofactors(a: Array) -> Array:
    """The gradient of the determinant, which is a third of its dot product with `a`."""
    result = np.empty(9)
    for i in range(3):
        j, k = 3 * ((i + 1) % 3), 3 * ((i + 2) % 3)
        result[3 * i] = a[j + 1] * a[k + 2] - a[j + 2] * a[k + 1]
        result[3 * i + 1] = a[j + 2] * a[k] - a[j] * a[k + 2]
        result[3 * i + 2] = a[j] * a[k + 1] - a[j + 1] * a[k]
    return result


@kernel
def epipole(a: Array) -> tuple[float, float, float]:
    """The unit left null vector of a matrix of rank 2."""
    c, x, y, z, longest = cofactors(a), 1.0, 0.0, 0.0, 0.0
    for j in range(3):
        length = math.sqrt(c[j] ** 2 + c[3 + j] ** 2 + c[6 + j] ** 2)
        if length > longest:
            x, y, z, longest = c[j] / length, c[3 + j] / length, c[6 + j] / length, length
    return x, y, z
