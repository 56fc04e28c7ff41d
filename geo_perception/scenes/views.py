"""What one camera records from a pose, with the exact geometry behind every pixel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.geometry import Camera
from geo_perception.geometry.rig import MAX_CAMERAS
from geo_perception.geometry.transforms import rigid
from geo_perception.scenes.raycast import Hits, survey
from geo_perception.scenes.scene import Scene

GAMMA = 2.2
MIDDLE_LIGHT = 0.25  # where metering puts a typical pixel, with 1 for white


@dataclass(frozen=True, eq=False)
class View:
    """The geometry is that of each pixel's centre. It is NaN outside the lens's field and mask."""

    image: ByteArray  # (H, W, 3) RGB
    range: FloatArray  # (H, W) metres along the ray; +Inf is sky
    depth: FloatArray  # (H, W) metres along the optical axis; +Inf is sky, and it is negative beyond 90°
    normals: FloatArray  # (H, W, 3) in the optical frame, facing the camera; NaN for the sky
    primitive: Array  # (H, W), the row of `Scene.primitives`, or -1
    world_from_camera: FloatArray  # (4, 4), from the optical frame
    gain: float  # the exposure


def render_view(scene: Scene, camera: Camera, world_from_camera: ArrayLike, gain: float | None = None) -> View:
    """The exposure is automatic unless `gain` is given, such as another view's."""
    pose = rigid(world_from_camera, "world_from_camera")
    hits = look(scene, camera, pose)
    return view_of(hits, camera, pose, metered_gain([hits.light]) if gain is None else gain)


def look(scene: Scene, camera: Camera, world_from_camera: FloatArray) -> Hits:
    return survey(scene, world_from_camera[:3, 3], pixel_rays(camera) @ world_from_camera[:3, :3].T)


def view_of(hits: Hits, camera: Camera, world_from_camera: FloatArray, gain: float) -> View:
    depth = np.multiply(hits.range, pixel_rays(camera)[..., 2], out=hits.range.copy(), where=hits.primitive >= 0)
    normals = hits.normals @ world_from_camera[:3, :3].astype(np.float32)
    return View(develop(hits.light, gain), hits.range, depth, normals, hits.primitive, world_from_camera, gain)


@lru_cache(MAX_CAMERAS)
def pixel_rays(camera: Camera) -> FloatArray:
    """(H, W, 3) in the optical frame. They are kept, as inverting a lens can take longer than drawing."""
    rays = camera.unproject(np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), -1))
    rays.setflags(write=False)
    return rays


def metered_gain(lights: Sequence[FloatArray]) -> float:
    """One exposure for all these images. Square roots keep a lamp from darkening the rest."""
    levels = [np.sqrt(light[light > 0]).mean() for light in lights if (light > 0).any()]
    return float(MIDDLE_LIGHT / np.mean(levels) ** 2) if levels else 1.0


def develop(light: FloatArray, gain: float) -> ByteArray:
    return (255 * np.clip(gain * light, 0, 1) ** (1 / GAMMA) + 0.5).astype(np.uint8)
