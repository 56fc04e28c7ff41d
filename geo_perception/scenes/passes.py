"""The four passes that draw an image. A call does one tile or one pixel, so a CPU loop or a GPU grid can run them."""

import math

from geo_perception.arrays import Array
from geo_perception.scenes.culling import cull, including, nothing
from geo_perception.scenes.intersection import FAR, surface_at, trace
from geo_perception.scenes.job import CASTERS, TILE, Job
from geo_perception.scenes.layout import KEY, MIRROR, SOFT
from geo_perception.scenes.shading import LIFT, bounced, radiance
from geo_perception.scenes.vectors import Vector, along, dot, f32, kernel, store, unit, vector


@kernel
def change(before: Array, after: Array, pixels: int) -> Vector:
    """Of the ray from one pixel to the next; none at the rim of a lens."""
    none = (f32(0), f32(0), f32(0))
    if pixels == 0 or math.isnan(before[0] + after[0]):
        return none
    return along(none, along(vector(after, 0), vector(before, 0), -1), f32(1) / f32(pixels))


@kernel
def pixel_steps(rays: Array, y: int, x: int) -> tuple[Vector, Vector]:
    """To the right, and down."""
    left, right, up, down = max(x - 1, 0), min(x + 1, rays.shape[1] - 1), max(y - 1, 0), min(y + 1, len(rays) - 1)
    return change(rays[y, left], rays[y, right], right - left), change(rays[up, x], rays[down, x], down - up)


@kernel
def pixels_of(rays: Array, row: int, column: int) -> tuple[range, range]:
    """A tile's rows and columns."""
    top, left = row * TILE, column * TILE
    return range(top, min(top + TILE, len(rays))), range(left, min(left + TILE, rays.shape[1]))


@kernel
def list_visible(job: Job, row: int, column: int) -> None:
    """Aim a tile's sub-pixel rays, and list what they can meet."""
    eye, bundle = vector(job.eye, 0), nothing()
    ys, xs = pixels_of(job.rays, row, column)
    for y in ys:
        for x in xs:
            centre = vector(job.rays[y, x], 0)
            if math.isnan(centre[0]):
                continue
            bundle = including(bundle, centre)
            if len(job.subpixels):
                right, below = pixel_steps(job.rays, y, x)
                for k in range(len(job.subpixels)):
                    ray = unit(along(along(centre, right, job.subpixels[k, 0]), below, job.subpixels[k, 1]))
                    store(job.samples[y, x, k], ray)
                    bundle = including(bundle, ray)
    cull(job.prims, (eye, eye), bundle, FAR, job.visible[row, column])


@kernel
def find_hits(job: Job, y: int, x: int) -> None:
    eye, ray, visible = vector(job.eye, 0), vector(job.rays[y, x], 0), job.visible[y // TILE, x // TILE]
    if math.isnan(ray[0]):
        return
    t, hit = trace(job.prims, visible, job.atlas, eye, ray, FAR)
    job.range[y, x], job.hit[y, x] = t if hit >= 0 else f32(math.inf), hit
    if hit >= 0 and len(job.normals):
        store(job.normals[y, x], surface_at(job.prims[hit], along(eye, ray, t), ray)[0])
    for k in range(len(job.subpixels)):
        sample = job.samples[y, x, k]
        sample[3], sample[4] = trace(job.prims, visible, job.atlas, eye, vector(sample, 0), FAR)


@kernel
def list_casters(job: Job, row: int, column: int) -> None:
    """What may stand between a tile's surfaces and the lamp, and what its mirrors may show."""
    eye, points, mirrors, bounces = vector(job.eye, 0), nothing(), nothing(), nothing()
    ys, xs = pixels_of(job.rays, row, column)
    for y in ys:
        for x in xs:
            for k in range(0 if math.isnan(job.rays[y, x, 0]) else len(job.subpixels)):
                sample = job.samples[y, x, k]
                if sample[4] < f32(0):
                    continue
                prim, ray = job.prims[int(sample[4])], vector(sample, 0)
                point = along(eye, ray, sample[3])
                points = including(points, point)
                if prim[MIRROR] > f32(0):
                    normal = surface_at(prim, point, ray)[0]
                    mirrors = including(mirrors, along(point, normal, LIFT))
                    bounces = including(bounces, bounced(prim, normal, ray, vector(job.subpixels[k], 2)))
    cull(job.prims[:CASTERS], mirrors, bounces, FAR, job.mirrored[row, column])
    # Each corner heads for the same corner of the lamp. Where the lamp is the smaller, the bundle narrows.
    ones, lamp, soft = (f32(1), f32(1), f32(1)), vector(job.world, KEY), job.world[SOFT]
    steps = along(along(lamp, ones, -soft), points[0], -1), along(along(lamp, ones, soft), points[1], -1)
    starts = along(points[0], ones, -LIFT), along(points[1], ones, LIFT)
    cull(job.prims[:CASTERS], starts, steps, 1, job.casters[row, column])


@kernel
def gather_light(job: Job, y: int, x: int) -> None:
    if math.isnan(job.rays[y, x, 0]):
        return
    eye, below = vector(job.eye, 0), pixel_steps(job.rays, y, x)[1]
    casters, mirrored = job.casters[y // TILE, x // TILE], job.mirrored[y // TILE, x // TILE]
    angle, total = f32(0.6) * math.sqrt(dot(below, below)), (f32(0), f32(0), f32(0))
    for k in range(len(job.subpixels)):
        sample, jitter = job.samples[y, x, k], vector(job.subpixels[k], 2)
        ray, t, hit = vector(sample, 0), sample[3], int(sample[4])
        seen = radiance(job.prims, casters, mirrored, job.world, job.atlas, eye, ray, t, hit, angle, jitter)
        total = along(total, seen, f32(1) / f32(len(job.subpixels)))
    store(job.light[y, x], total)


@kernel
def draw_band(job: Job, row: int) -> None:
    """One row of tiles on the CPU, each tile through all passes while it is in the cache."""
    for column in range(job.visible.shape[1]):
        ys, xs = pixels_of(job.rays, row, column)
        list_visible(job, row, column)
        for y in ys:
            for x in xs:
                find_hits(job, y, x)
        if len(job.subpixels):
            list_casters(job, row, column)
            for y in ys:
                for x in xs:
                    gather_light(job, y, x)
