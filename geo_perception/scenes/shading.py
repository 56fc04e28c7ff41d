"""The light that comes back along a ray."""

import math

from geo_perception.arrays import Array
from geo_perception.scenes.intersection import FAR, surface_at, texel, trace
from geo_perception.scenes.layout import (
    AMBIENT,
    COLOUR,
    EDGE,
    EMISSION,
    FILL,
    GLOSS,
    KEY,
    LAYER1,
    LAYER2,
    MIRROR,
    SHIFT,
    SKY,
    SOFT,
    WAVE,
)
from geo_perception.scenes.vectors import Vector, along, dot, f32, kernel, unit, vector

LIFT = 0.01  # metres off a surface, from where its shadow ray and its reflection start


@kernel
def sky(world: Array, atlas: Array, ray: Vector) -> Vector:
    k = world[SKY + 4] / (abs(ray[2]) + f32(0.2))
    cloud = texel(atlas, world[SKY + 3], ray[0] * k, ray[1] * k, f32(0.004))[1]
    white = min(max((cloud - f32(0.45)) * world[SKY + 5], f32(0)) + f32(0.6) * (f32(1) - abs(ray[2])) ** 4, f32(1))
    top = f32(1.5) * world[SKY + 2]
    blue = vector(world, SKY)
    return along(blue, along((top, top, top), blue, -1), white)


@kernel
def shade(
    prims: Array,
    hit: int,
    casters: Array,
    world: Array,
    atlas: Array,
    point: Vector,
    ray: Vector,
    footprint: float,
    jitter: Vector,
) -> tuple[Vector, Vector]:
    """Linear radiance leaving a surface point towards the viewer, and the surface normal."""
    prim = prims[hit]
    normal, u, v, edge = surface_at(prim, point, ray)
    cosine = -dot(normal, ray)
    blur = f32(footprint) / (cosine + f32(0.02)) ** f32(0.6)
    red, green, blue = vector(prim, COLOUR)
    for layer in range(2):
        at = LAYER2 if layer else LAYER1
        scale, contrast = prim[at + 1], prim[at + 2]
        if contrast > f32(0):
            c = texel(atlas, prim[at], u * scale + prim[SHIFT], v * scale + prim[SHIFT + 1], blur * scale)
            red *= f32(1) + contrast * (f32(4) * c[0] * c[0] - f32(1))
            green *= f32(1) + contrast * (f32(4) * c[1] * c[1] - f32(1))
            blue *= f32(1) + contrast * (f32(4) * c[2] * c[2] - f32(1))
    wave = math.sin(dot(point, vector(world, WAVE))) + math.sin(dot(point, vector(world, WAVE + 3)) + f32(1))
    ambient = math.exp(world[WAVE + 6] * wave) * (f32(1) + dot(normal, vector(world, AMBIENT + 3)))
    ambient *= f32(1) - prim[EDGE] * math.exp(f32(-3) * max(edge, f32(0)))
    light = along((prim[EMISSION], prim[EMISSION], prim[EMISSION]), vector(world, AMBIENT), ambient)
    glint = f32(0)
    for lamp in range(2):
        at = FILL if lamp else KEY
        towards = along(along(vector(world, at), point, -1), jitter, world[SOFT])
        square = dot(towards, towards)
        towards = unit(towards)
        power = max(dot(towards, normal), f32(0)) / (f32(1) + square * world[at + 6])
        if lamp == 0 and power > f32(0):
            start = along(point, normal, LIFT)
            if trace(prims, casters, atlas, start, towards, math.sqrt(square))[1] >= 0:
                power = f32(0)
        light = along(light, vector(world, at + 3), power)
        if prim[GLOSS] > f32(0):
            lobe = math.exp(prim[GLOSS + 1] * (dot(unit(along(towards, ray, -1)), normal) - f32(1)))
            glint += prim[GLOSS] * power * world[at + 4] * lobe
    return (red * light[0] + glint, green * light[1] + glint, blue * light[2] + glint), normal


@kernel
def bounced(prim: Array, normal: Vector, ray: Vector, jitter: Vector) -> Vector:
    return unit(along(along(ray, normal, -2 * dot(normal, ray)), jitter, prim[MIRROR + 1]))


@kernel
def radiance(
    prims: Array,
    casters: Array,
    mirrored: Array,
    world: Array,
    atlas: Array,
    origin: Vector,
    ray: Vector,
    t: float,
    hit: int,
    pixel_angle: float,
    jitter: Vector,
) -> Vector:
    """Along a ray that `trace` has followed. `casters` lists what may shade its end, `mirrored` what may show there."""
    if hit < 0:
        return sky(world, atlas, ray)
    point = along(origin, ray, t)
    rgb, normal = shade(prims, hit, casters, world, atlas, point, ray, t * pixel_angle, jitter)
    if prims[hit, MIRROR] > f32(0):
        start, bounce = along(point, normal, LIFT), bounced(prims[hit], normal, ray, jitter)
        t2, hit2 = trace(prims, mirrored, atlas, start, bounce, FAR)
        if hit2 < 0:
            seen = sky(world, atlas, bounce)
        else:
            there, blur = along(start, bounce, t2), f32(3) * (t + t2) * pixel_angle
            seen, _ = shade(prims, hit2, casters[:0], world, atlas, there, bounce, blur, jitter)
        rgb = along(rgb, seen, prims[hit, MIRROR] * (f32(0.3) + (f32(1) + dot(normal, ray)) ** 3))
    return rgb
