"""Which primitives a bundle of rays can meet. It may keep too many, never too few, so it changes no picture."""

from geo_perception.arrays import Array
from geo_perception.scenes.intersection import FAR
from geo_perception.scenes.layout import HALF, ROTATION
from geo_perception.scenes.vectors import Vector, absolute, along, dot, f32, kernel, vector

Bounds = tuple[Vector, Vector]  # the lowest and highest corners of a box with the world's axes
SLACK = 1e-3  # metres, for rounding


@kernel
def nothing() -> Bounds:
    return (f32(FAR), f32(FAR), f32(FAR)), (f32(-FAR), f32(-FAR), f32(-FAR))


@kernel
def including(bounds: Bounds, p: Vector) -> Bounds:
    low, high = bounds
    return (
        (min(low[0], p[0]), min(low[1], p[1]), min(low[2], p[2])),
        (max(high[0], p[0]), max(high[1], p[1]), max(high[2], p[2])),
    )


@kernel
def middle_and_half(bounds: Bounds) -> tuple[Vector, Vector]:
    half = along((f32(0), f32(0), f32(0)), along(bounds[1], bounds[0], -1), 0.5)
    return along(bounds[0], half, 1), half


@kernel
def narrowed(slope: float, room: float, near: float, far: float) -> tuple[float, float]:
    """The part of near..far in which slope * t <= room."""
    t = room / (slope if slope != f32(0) else f32(1e-12))
    return (max(near, t), far) if slope < f32(0) else (near, min(far, t))


@kernel
def cull(prims: Array, starts: Bounds, steps: Bounds, limit: float, chosen: Array) -> None:
    """List the primitives whose box may hold a point start + t * step, for t up to `limit`, and end the list with -1.

    With no starts or no steps, the list is empty.
    """
    (start, width), (step, spread), count = middle_and_half(starts), middle_and_half(steps), 0
    for k in range(len(prims) if max(starts[0][0], steps[0][0]) < f32(FAR / 2) else 0):
        prim, near, far = prims[k], f32(0), f32(limit)
        offset = along(start, vector(prim, 0), -1)
        for at in range(3):
            axis = vector(prim, ROTATION + 3 * at)
            room, growth = prim[HALF + at] + dot(absolute(axis), width) + f32(SLACK), dot(absolute(axis), spread)
            near, far = narrowed(dot(axis, step) - growth, room - dot(axis, offset), near, far)
            near, far = narrowed(-dot(axis, step) - growth, room + dot(axis, offset), near, far)
        if near <= far:
            chosen[count] = k
            count += 1
    chosen[count] = -1
