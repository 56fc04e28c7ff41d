"""Where a ray meets boxes, ellipsoids and cylinders."""

import math

from geo_perception.arrays import Array
from geo_perception.scenes.layout import (
    BOUND,
    BOX,
    CUT,
    CYLINDER,
    HALF,
    KIND,
    ROTATION,
)
from geo_perception.scenes.textures import SIZE
from geo_perception.scenes.vectors import Vector, along, dot, f32, kernel, rotate, unit, vector

FAR = 1e6
ROOT2 = math.sqrt(2)


@kernel
def floor(x: float) -> int:
    """Numba's `math.floor` is a call into a library, which is slow here."""
    return int(x) - (x < f32(int(x)))


@kernel
def texel(atlas: Array, index: float, u: float, v: float, footprint: float) -> Vector:
    """Bilinear, repeating, mip-mapped look-up; u, v and footprint are in texture widths."""
    level = 0
    for k in range(7):  # log2 of the footprint in texels, rounded
        level += f32(footprint) >= f32(ROOT2 * (1 << k) / SIZE)
    size = SIZE >> level
    start = (4 * (SIZE * SIZE - size * size)) // 3
    x, y = f32(u) * f32(size) - f32(0.5), f32(v) * f32(size) - f32(0.5)
    i, j = floor(x), floor(y)
    fx, fy = x - f32(i), y - f32(j)
    rgb, texture = (f32(0), f32(0), f32(0)), atlas[int(index)]
    for k in range(4):
        word = texture[start + ((j + (k >> 1)) & (size - 1)) * size + ((i + (k & 1)) & (size - 1))]
        weight = (fx if k & 1 else f32(1) - fx) * (fy if k >> 1 else f32(1) - fy) * f32(1 / 255)
        rgb = along(rgb, (f32(word & 255), f32((word >> 8) & 255), f32((word >> 16) & 255)), weight)
    return rgb


@kernel
def surface(prim: Array, p: Vector) -> tuple[Vector, float, float, float]:
    """Local normal, texture coordinates in metres and distance to the face's edge at local point p."""
    hx, hy, hz = vector(prim, HALF)
    ex, ey, ez = hx - abs(p[0]), hy - abs(p[1]), hz - abs(p[2])
    zero = f32(0)
    if prim[KIND] == BOX:
        if ex < ey and ex < ez:
            return (p[0], zero, zero), p[1], -p[2], min(ey, ez)
        if ey < ez:
            return (zero, p[1], zero), p[0], -p[2], min(ex, ez)
        return (zero, zero, p[2]), p[0], p[1], min(ex, ey)
    around = math.atan2(p[1], p[0]) * max(hx, hy)
    if prim[KIND] == CYLINDER:
        if ez < f32(1e-4):
            return (zero, zero, p[2]), p[0], p[1], f32(9)
        return (p[0] / (hx * hx), p[1] / (hy * hy), zero), around, -p[2], ez
    return (p[0] / (hx * hx), p[1] / (hy * hy), p[2] / (hz * hz)), around, -p[2], f32(9)


@kernel
def surface_at(prim: Array, point: Vector, ray: Vector) -> tuple[Vector, float, float, float]:
    """As `surface`, where a ray lands in the world. The normal is a unit vector there, and faces the ray's origin."""
    n, u, v, edge = surface(prim, rotate(prim, ROTATION, along(point, vector(prim, 0), -1)))
    normal = along((f32(0), f32(0), f32(0)), vector(prim, ROTATION), n[0])
    normal = unit(along(along(normal, vector(prim, ROTATION + 3), n[1]), vector(prim, ROTATION + 6), n[2]))
    return along(normal, normal, -2) if dot(normal, ray) > f32(0) else normal, u, v, edge


@kernel
def slab(o: float, d: float, near: float, far: float) -> tuple[float, float]:
    k = f32(1) / (d if abs(d) > f32(1e-12) else f32(1e-12))
    return max(near, -o * k - abs(k)), min(far, -o * k + abs(k))


@kernel
def intersect(prim: Array, atlas: Array, origin: Vector, ray: Vector, best: float) -> float:
    """Distance to the primitive if that is less than `best`, else `best`."""
    rel = along(origin, vector(prim, 0), -1)
    ahead = dot(rel, ray)
    if dot(rel, rel) - ahead * ahead > prim[BOUND] * prim[BOUND] or ahead > prim[BOUND]:
        return best
    lo, ld, half = rotate(prim, ROTATION, rel), rotate(prim, ROTATION, ray), vector(prim, HALF)
    o = (lo[0] / half[0], lo[1] / half[1], lo[2] / half[2])
    d = (ld[0] / half[0], ld[1] / half[1], ld[2] / half[2])
    near, far = slab(o[2], d[2], f32(-FAR), f32(FAR))
    if prim[KIND] == BOX:
        near, far = slab(o[0], d[0], near, far)
        near, far = slab(o[1], d[1], near, far)
    else:
        if prim[KIND] == CYLINDER:
            o, d = (o[0], o[1], f32(0)), (d[0], d[1], f32(0))
        a = dot(d, d) + f32(1e-12)
        middle = -dot(o, d) / a
        closest = along(o, d, middle)
        inside = f32(1) - dot(closest, closest)
        if inside < f32(0):
            return best
        near, far = max(near, middle - math.sqrt(inside / a)), min(far, middle + math.sqrt(inside / a))
    if near > far or near < f32(1e-3) or near >= best:
        return best
    if prim[CUT + 2] == f32(0):
        return near
    for side in range(2):  # cut-outs (foliage, railings): solid where the texture is brighter than the threshold
        t = far if side else near
        _, u, v, _ = surface(prim, along(lo, ld, t))
        if t < best and texel(atlas, prim[CUT], u * prim[CUT + 1], v * prim[CUT + 1], f32(0))[1] > prim[CUT + 2]:
            return t
    return best


@kernel
def trace(prims: Array, chosen: Array, atlas: Array, origin: Vector, ray: Vector, limit: float) -> tuple[float, int]:
    """The distance to the nearest of the `chosen` primitives, and its row or -1. A -1 in `chosen` ends the list."""
    best, hit = f32(limit), -1
    for k in chosen:
        if k < 0:
            break
        t = intersect(prims[k], atlas, origin, ray, best)
        if t < best:
            best, hit = t, k
    return best, hit
