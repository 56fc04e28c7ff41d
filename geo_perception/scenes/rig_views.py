"""What a rig's cameras would record in a scene, with the true range from its centre."""

from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.geometry import Camera, ErpGrid, KannalaBrandt, Rig
from geo_perception.geometry.transforms import LINK_FROM_OPTICAL, pose_from_rpy
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.scene import Scene, random_scene
from geo_perception.scenes.stage import Dice
from geo_perception.scenes.textures import procedural_atlas
from geo_perception.scenes.views import develop, metered_gain, pixel_rays


@dataclass(frozen=True, eq=False)
class RigFrame:
    images: list[ByteArray]  # RGB, one for each camera
    range: FloatArray  # (H, 2H) metres; +Inf is sky


def demo_rig(size: int = 640, cameras: int = 4, radius_m: float = 0.2) -> Rig:
    """A level ring of 220° fisheyes that look outwards, with square images."""
    half_field, centre = np.radians(110), (size - 1) / 2
    lens = KannalaBrandt(centre / half_field, centre / half_field, centre, centre)
    yaws = -2 * np.pi * np.arange(cameras) / cameras
    poses = [pose_from_rpy(radius_m * np.array([np.cos(a), np.sin(a), 0]), (0, 0, a)) @ LINK_FROM_OPTICAL for a in yaws]
    ring = [Camera(f"cam{k}", lens, size, size, max_angle=half_field) for k in range(cameras)]
    return Rig.from_poses(ring, poses, body_frame=False)


def scene_for(rig: Rig | Camera, seed: int, kind: str | None = "room", atlas: Array | None = None) -> Scene:
    """A scene that leaves the rig a few radii of space. With no `atlas`, its textures are all procedural."""
    clearance_m = max(3.5 * rig.radius_m if isinstance(rig, Rig) else 0, 0.5)
    return random_scene(Dice(seed), procedural_atlas() if atlas is None else atlas, clearance_m, kind)


def render_rig(rig: Rig, scene: Scene | int, height: int = 320) -> RigFrame:
    """Render a scene, or the room with this seed. All cameras share one automatic exposure."""
    if isinstance(scene, int):
        scene = scene_for(rig, scene)
    posed = zip(rig.cameras, rig.rig_from_camera, strict=True)
    lights = [cast(scene, pose[:3, 3], pixel_rays(camera) @ pose[:3, :3].T)[0] for camera, pose in posed]
    gain = metered_gain(lights)
    images = [develop(light, gain) for light in lights]
    return RigFrame(images, cast(scene, np.zeros(3), ErpGrid(height, 2 * height).rays, shaded=False)[1])
