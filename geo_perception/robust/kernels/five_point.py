"""The essential matrices in a four-dimensional space of matrices, by Nistér's elimination."""

from itertools import combinations_with_replacement

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.algebra import add_scaled
from geo_perception.robust.kernels.polynomials import add_product, evaluate, real_roots
from geo_perception.robust.kernels.problem import kernel

# E = W + x X + y Y + z Z. Monomials are spelt with w for 1; the cubic ones are in the order of elimination.
_LINEAR = list("wxyz")
_QUADRATIC = ["".join(pair) for pair in combinations_with_replacement("wxyz", 2)]
_CUBIC = "xxx yyy xxy xyy xxz wxx yyz wyy xyz wxy wwx wxz xzz wwy wyz yzz www wwz wzz zzz".split()  # noqa: SIM905
_TO_QUADRATIC = np.array([[_QUADRATIC.index("".join(sorted(a + b))) for b in _LINEAR] for a in _LINEAR])
_TO_CUBIC = np.array([[_CUBIC.index("".join(sorted(a + b))) for b in _LINEAR] for a in _QUADRATIC])


@kernel
def _constraints(basis: Array) -> Array:
    """(E E' - trace(E E') / 2) E = 0 and det E = 0, as ten rows of cubic coefficients."""
    quadratics, rows = np.zeros((4, 3, 10)), np.zeros((10, 20))  # E E', then the first row of cofactors
    for a in range(4):
        for b in range(4):
            term = _TO_QUADRATIC[a, b]
            for j in range(3):
                for i in range(3):
                    for k in range(3):
                        quadratics[i, j, term] += basis[a, 3 * i + k] * basis[b, 3 * j + k]
                u, v = (j + 1) % 3, (j + 2) % 3
                quadratics[3, j, term] += basis[a, 3 + u] * basis[b, 6 + v] - basis[a, 3 + v] * basis[b, 6 + u]
    for term in range(10):
        half_trace = 0.5 * (quadratics[0, 0, term] + quadratics[1, 1, term] + quadratics[2, 2, term])
        for i in range(3):
            quadratics[i, i, term] -= half_trace
        for b in range(4):
            cubic = _TO_CUBIC[term, b]
            for k in range(3):
                rows[9, cubic] += quadratics[3, k, term] * basis[b, k]
                for i in range(3):
                    for j in range(3):
                        rows[3 * i + j, cubic] += quadratics[i, k, term] * basis[b, 3 * k + j]
    return rows


@kernel
def _eliminate(rows: Array) -> None:
    """Gauss-Jordan with partial pivoting. Only the last six rows are needed in full."""
    for column in range(10):
        pivot = column
        for i in range(column + 1, 10):
            if abs(rows[i, column]) > abs(rows[pivot, column]):
                pivot = i
        scale = 1 / rows[pivot, column]
        for k in range(20):
            rows[pivot, k], rows[column, k] = rows[column, k], rows[pivot, k] * scale
        for i in range(min(column + 1, 4), 10):
            if i != column:
                factor = rows[i, column]
                for k in range(20):
                    rows[i, k] -= factor * rows[column, k]


@kernel
def essential_matrices(basis: Array) -> Array:
    """basis (4, 9) -> up to ten models."""
    rows = _constraints(basis)
    _eliminate(rows)
    pencil = np.zeros((3, 3, 5))  # polynomials in z; times (x, y, 1) it is zero
    for i in range(3):
        for j in range(3):
            for power in range(4 if j == 2 else 3):
                pencil[i, j, power] += rows[4 + 2 * i, 10 + 3 * j + power]
                pencil[i, j, power + 1] -= rows[5 + 2 * i, 10 + 3 * j + power]
    null, determinant = np.zeros((3, 9)), np.zeros(13)  # the cross product of the first two rows
    for j in range(3):
        add_product(null[j], 1.0, pencil[0, (j + 1) % 3], pencil[1, (j + 2) % 3])
        add_product(null[j], -1.0, pencil[0, (j + 2) % 3], pencil[1, (j + 1) % 3])
        add_product(determinant, 1.0, null[j], pencil[2, j])
    roots = real_roots(determinant[:11])
    models = np.zeros((len(roots), 9))
    for k in range(len(roots)):
        z = roots[k]
        w = evaluate(null[2], z)[0]
        for index, share in enumerate((w, evaluate(null[0], z)[0], evaluate(null[1], z)[0], w * z)):
            add_scaled(models[k], share, basis[index])
    return models
