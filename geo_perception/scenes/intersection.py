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
from geo_perception.scenes.vectors import Vector, along, dot, f32, kernel, rotate, vector

FAR = 1e6


@kernel
def texel(atlas: Array, index: float, u: float, v: float, footprint: float) -> Vector:
    """Bilinear, repeating, mip-mapped look-up; u, v and footprint are in texture widths."""
    level = min(max(int(math.log2(f32(footprint * SIZE + 1e-6)) + f32(0.5)), 0), 7)
    size = SIZE >> level
    start = (4 * (SIZE * SIZE - size * size)) // 3
    x, y = f32(u * size - 0.5), f32(v * size - 0.5)
    i, j = math.floor(x), math.floor(y)
    fx, fy = x - f32(i), y - f32(j)
    rgb = (f32(0), f32(0), f32(0))
    for k in range(4):
        word = atlas[int(index), start + ((j + (k >> 1)) & (size - 1)) * size + ((i + (k & 1)) & (size - 1))]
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
def trace(prims: Array, atlas: Array, origin: Vector, ray: Vector, limit: float) -> tuple[float, int]:
    best, hit = f32(limit), -1
    for k in range(len(prims)):
        t = intersect(prims[k], atlas, origin, ray, best)
        if t < best:
            best, hit = t, k
    return best, hit
