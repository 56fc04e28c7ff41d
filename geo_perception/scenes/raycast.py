"""Radiance and exact range along any image of rays: a panorama's, a fisheye's or a pinhole's."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.scenes.intersection import FAR, trace
from geo_perception.scenes.layout import BOUND
from geo_perception.scenes.scene import Scene
from geo_perception.scenes.shading import radiance
from geo_perception.scenes.vectors import Vector, allocating_kernel, along, dot, f32, unit, vector

TILE = 16  # pixels that share one list of candidate primitives
CASTERS = 40  # only this many primitives, the largest, cast shadows and show in reflections
# A rotated grid within the pixel, and for each ray a corner of the lamp, which softens shadows.
SUBPIXELS = np.array(
    [[-0.375, -0.125, -1, -1, 1], [-0.125, 0.375, 1, -1, -1], [0.125, -0.375, -1, 1, -1], [0.375, 0.125, 1, 1, 1]],
    np.float32,
)


def cast(scene: Scene, origin: FloatArray, rays: FloatArray, shaded: bool = True) -> tuple[FloatArray, FloatArray]:
    """Linear RGB (H, W, 3) and range (H, W) along unit rays (H, W, 3).

    The sky is at +Inf. A NaN ray is black and has NaN range. Without `shaded`, only range is computed.
    """
    rays = np.ascontiguousarray(rays, np.float32)
    down, across = (np.nan_to_num(np.gradient(rays, axis=axis), copy=False) for axis in (0, 1))
    light, range_m = np.zeros_like(rays), np.full(rays.shape[:2], np.nan, np.float32)
    arrays = scene.primitives, scene.world, scene.atlas, SUBPIXELS[: 4 * shaded], np.array(origin, np.float32)

    def draw_band(top: int) -> None:
        draw(*arrays, *(image[top : top + TILE] for image in (rays, across, down, light, range_m)))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(draw_band, range(0, len(rays), TILE)))
    return light, range_m


@allocating_kernel
def cull(prims: Array, origin: Vector, rays: Array) -> Array:
    """The primitives whose bounding sphere touches the cone around a tile's rays."""
    axis, cosine = (f32(0), f32(0), f32(0)), f32(1)
    for y, x in np.ndindex(rays.shape[:2]):
        if not math.isnan(rays[y, x, 0]):
            axis = along(axis, vector(rays[y, x], 0), 1)
    axis = unit(axis)
    for y, x in np.ndindex(rays.shape[:2]):
        if not math.isnan(rays[y, x, 0]):
            cosine = min(cosine, dot(axis, vector(rays[y, x], 0)))
    spread = 1.2 * math.acos(max(cosine, -1)) + 0.01  # the sub-pixel rays reach a little further
    touched = np.empty(len(prims), np.bool_)
    for k in range(len(prims)):
        towards = along(vector(prims[k], 0), origin, -1)
        sine = prims[k, BOUND] / math.sqrt(dot(towards, towards) + 1e-9)
        touched[k] = sine >= 1 or dot(unit(towards), axis) > math.cos(min(math.asin(sine) + spread, math.pi))
    return prims[touched]


@allocating_kernel
def draw(
    prims: Array,
    world: Array,
    atlas: Array,
    subpixels: Array,
    eye: Array,
    rays: Array,
    across: Array,
    down: Array,
    light: Array,
    range_m: Array,
) -> None:
    origin, casters = vector(eye, 0), prims[:CASTERS]
    for left in range(0, rays.shape[1], TILE):
        candidates = cull(prims, origin, rays[:, left : left + TILE])
        for y in range(len(rays)):
            for x in range(left, min(left + TILE, rays.shape[1])):
                if math.isnan(rays[y, x, 0]):
                    continue
                centre, right, below = vector(rays[y, x], 0), vector(across[y, x], 0), vector(down[y, x], 0)
                distance, hit = trace(candidates, atlas, origin, centre, FAR)
                range_m[y, x] = distance if hit >= 0 else np.inf
                angle, total = f32(0.6) * math.sqrt(dot(below, below)), (f32(0), f32(0), f32(0))
                for row in subpixels:
                    ray = unit(along(along(centre, right, row[0]), below, row[1]))
                    seen = radiance(candidates, casters, world, atlas, origin, ray, angle, vector(row, 2))
                    total = along(total, seen, 1 / len(subpixels))
                light[y, x, 0], light[y, x, 1], light[y, x, 2] = total
