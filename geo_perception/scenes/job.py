"""The arrays that the passes read and write while they draw one image."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.scenes.scene import Scene

TILE = 8  # pixels a side that share their lists of primitives
CASTERS = 40  # only this many primitives, the first, cast shadows and show in reflections
# A rotated grid within the pixel, and for each ray a corner of the lamp, which softens shadows.
SUBPIXELS = np.array(
    [[-0.375, -0.125, -1, -1, 1], [-0.125, 0.375, 1, -1, -1], [0.125, -0.375, -1, 1, -1], [0.375, 0.125, 1, 1, 1]],
    np.float32,
)
SCRATCH, RESULTS = ("visible", "casters", "mirrored", "samples"), ("light", "range", "hit", "normals")


class Job(NamedTuple):
    prims: Array
    world: Array
    atlas: Array
    subpixels: Array  # (S, 5); S is 0 where no light is wanted
    eye: Array
    rays: Array  # (H, W, 3)
    # Passed from one pass to the next.
    visible: Array  # (tiles down, tiles across, primitives + 1)
    casters: Array  # (tiles down, tiles across, CASTERS + 1)
    mirrored: Array  # the same
    samples: Array  # (H, W, S, 5): each sub-pixel's ray, its length, and the row that it hit
    # Results.
    light: Array  # (H, W, 3)
    range: Array  # (H, W)
    hit: Array  # (H, W)
    normals: Array  # (H, W, 3), or empty where they are not wanted


def new_job(scene: Scene, origin: ArrayLike, rays: FloatArray, *, shaded: bool, normals: bool) -> Job:
    eye, rays = np.array(origin, np.float32), np.require(rays, np.float32, ["C", "W"])
    if rays.ndim != 3 or rays.shape[2] != 3:
        raise InputError(f"the rays have the shape {rays.shape}; expected (height, width, 3)")
    if eye.shape != (3,) or not np.isfinite(eye).all():
        raise InputError(f"the origin is {eye.tolist()}; expected three finite numbers")
    size, subpixels = rays.shape[:2], SUBPIXELS if shaded else SUBPIXELS[:0]
    tiles = tuple(-(-side // TILE) for side in size)
    return Job(
        prims=scene.primitives,
        world=scene.world,
        atlas=scene.atlas,
        subpixels=subpixels,
        eye=eye,
        rays=rays,
        visible=np.empty((*tiles, len(scene.primitives) + 1), np.int32),
        casters=np.empty((*tiles, CASTERS + 1), np.int32),
        mirrored=np.empty((*tiles, CASTERS + 1), np.int32),
        samples=np.empty((*size, len(subpixels), 5), np.float32),
        light=np.zeros_like(rays),
        range=np.full(size, np.nan, np.float32),
        hit=np.full(size, -1, np.int32),
        normals=np.full(rays.shape if normals else (0, 0, 3), np.nan, np.float32),
    )
