"""One point against one triangle, in double precision. The point is at the origin, so large coordinates cancel."""

import math

import numba

from geo_perception.arrays import Array

Vector = tuple[float, float, float]
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")

_SLIVER = 1e-16  # a corner's sine, squared, under which a triangle is only its edges


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def seen_from(point: Vector, vertices: Array, index: int) -> Vector:
    return vertices[index, 0] - point[0], vertices[index, 1] - point[1], vertices[index, 2] - point[2]


@kernel
def _nearest_on_edge(start: Vector, edge: Vector) -> tuple[float, float]:
    """The squared distance, and how far along."""
    length = dot(edge, edge)
    t = min(max(-dot(start, edge) / length, 0.0), 1.0) if length > 0 else 0.0
    nearest = start[0] + t * edge[0], start[1] + t * edge[1], start[2] + t * edge[2]
    return dot(nearest, nearest), t


@kernel
def nearest_on_triangle(a: Vector, b: Vector, c: Vector) -> Vector:
    """The squared distance, and the weights of b and c in the nearest point."""
    ab, ac = minus(b, a), minus(c, a)
    normal = cross(ab, ac)
    area = dot(normal, normal)
    if area > _SLIVER * dot(ab, ab) * dot(ac, ac):
        u, v = dot(normal, cross(ac, a)), dot(normal, cross(a, ab))
        if u >= 0 and v >= 0 and u + v <= area:
            return dot(normal, a) ** 2 / area, u / area, v / area
    on_ab, s = _nearest_on_edge(a, ab)
    on_ac, t = _nearest_on_edge(a, ac)
    on_bc, r = _nearest_on_edge(b, minus(c, b))
    if on_ab <= on_ac and on_ab <= on_bc:
        return on_ab, s, 0.0
    return (on_ac, 0.0, t) if on_ac <= on_bc else (on_bc, 1 - r, r)


@kernel
def side_vote(a: Vector, b: Vector, c: Vector, u: float, v: float) -> float:
    """The height above the triangle, times the angle that it spans around its nearest point.

    Summed over all triangles that share that point, it is positive outside, at sharp edges and corners too.
    """
    ab, ac, bc = minus(b, a), minus(c, a), minus(c, b)
    normal = cross(ab, ac)
    area = math.sqrt(dot(normal, normal))
    if area == 0:
        return 0.0
    angle = math.pi
    if u == 1 or v == 1 or u + v == 0:
        angle = math.atan2(area, -dot(ab, bc) if u == 1 else dot(ac, bc) if v == 1 else dot(ab, ac))
    return -angle * dot(normal, a) / area
