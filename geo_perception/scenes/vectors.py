"""Three-vectors as tuples, which Numba keeps in registers."""

import math
from typing import Any

import numba

from geo_perception.arrays import Array

Vector = tuple[float, float, float]
f32: Any = numba.float32
# Not the whole of fastmath: rays outside a lens's field are NaN.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "arcp", "afn", "nsz"}, "error_model": "numpy"}
# Inlined, and with no reference counts on arrays: calls and counts would take three quarters of the time.
# Kernels allocate nothing and call only `math`, so that Numba can compile the same source for CUDA.
kernel = numba.njit(cache=True, nogil=True, forceinline=True, **{**_OPTIONS, "_nrt": False})


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def along(a: Vector, b: Vector, t: float) -> Vector:
    return a[0] + f32(t) * b[0], a[1] + f32(t) * b[1], a[2] + f32(t) * b[2]


@kernel
def unit(a: Vector) -> Vector:
    k = f32(1) / math.sqrt(dot(a, a) + f32(1e-20))
    return a[0] * k, a[1] * k, a[2] * k


@kernel
def vector(row: Array, at: int) -> Vector:
    return row[at], row[at + 1], row[at + 2]


@kernel
def rotate(row: Array, at: int, a: Vector) -> Vector:
    return dot(vector(row, at), a), dot(vector(row, at + 3), a), dot(vector(row, at + 6), a)


@kernel
def absolute(a: Vector) -> Vector:
    return abs(a[0]), abs(a[1]), abs(a[2])


@kernel
def store(row: Array, a: Vector) -> None:
    row[0], row[1], row[2] = a
