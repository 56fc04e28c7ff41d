"""Radiance and exact geometry along any image of rays: a panorama's, a fisheye's or a pinhole's."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from geo_perception.arrays import Array, FloatArray
from geo_perception.scenes.devices import draw
from geo_perception.scenes.job import new_job
from geo_perception.scenes.scene import Scene


@dataclass(frozen=True, eq=False)
class Hits:
    light: FloatArray  # (H, W, 3) linear RGB, the mean of four rays in the pixel; the rest is at its centre
    range: FloatArray  # (H, W)
    normals: FloatArray  # (H, W, 3) in the world, facing the viewer; NaN where nothing is hit
    primitive: Array  # (H, W), the row of `Scene.primitives`; -1 where nothing is hit


def cast(scene: Scene, origin: ArrayLike, rays: FloatArray, shaded: bool = True) -> tuple[FloatArray, FloatArray]:
    """Linear RGB (H, W, 3) and range (H, W) along unit rays (H, W, 3).

    The sky is at +Inf. A NaN ray is black and has NaN range. Without `shaded`, only range is computed.
    """
    job = new_job(scene, origin, rays, shaded=shaded, normals=False)
    draw(job)
    return job.light, job.range


def survey(scene: Scene, origin: ArrayLike, rays: FloatArray, shaded: bool = True) -> Hits:
    """As `cast`, and also what each ray hits and how that surface lies."""
    job = new_job(scene, origin, rays, shaded=shaded, normals=True)
    draw(job)
    return Hits(job.light, job.range, job.normals, job.hit)
