"""Polynomials in one variable, with the constant term first."""

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import kernel


@kernel
def evaluate(coefficients: Array, x: float) -> tuple[float, float]:
    """The value and the slope."""
    value, slope = 0.0, 0.0
    for k in range(len(coefficients) - 1, -1, -1):
        slope = slope * x + value
        value = value * x + coefficients[k]
    return value, slope


@kernel
def add_product(target: Array, sign: float, a: Array, b: Array) -> None:
    for i in range(len(a)):
        for j in range(len(b)):
            target[i + j] += sign * a[i] * b[j]


@kernel
def _root_between(coefficients: Array, low: float, high: float, rising: bool, tolerance: float) -> float:
    """Newton's method, kept inside the bracket by bisection."""
    x = 0.5 * (low + high)
    for _ in range(60):
        value, slope = evaluate(coefficients, x)
        low, high = (low, x) if (value > 0) == rising else (x, high)
        step = value / slope
        if abs(step) < tolerance:
            return x - step
        x = x - step if low < x - step < high else 0.5 * (low + high)
    return x


@kernel
def real_roots(coefficients: Array) -> Array:
    """Each derivative's roots bracket those of the one before. Roots beyond 1 are those of the reversed polynomial."""
    size = len(coefficients)
    roots, found, ladder, ends = np.empty(2 * size), 0, np.empty((size, size)), np.empty(size + 1)
    for outside in range(2):
        for k in range(size):
            ladder[0, k] = coefficients[size - 1 - k] if outside else coefficients[k]
        for order in range(1, size - 1):
            for k in range(size - order):
                ladder[order, k] = (k + 1) * ladder[order - 1, k + 1]
        count = 0
        for order in range(size - 2, -1, -1):
            rung, brackets, count = ladder[order, : size - order], count + 1, 0
            ends[brackets - 1], low = 1.0, -1.0
            was_positive = evaluate(rung, low)[0] > 0
            for k in range(brackets):
                high = ends[k]
                positive = evaluate(rung, high)[0] > 0
                if positive != was_positive:
                    ends[count] = _root_between(rung, low, high, positive, 1e-3 if order else 1e-8)
                    count += 1
                low, was_positive = high, positive
        for k in range(count):
            roots[found] = 1 / ends[k] if outside else ends[k]
            found += 1
    return roots[:found]
