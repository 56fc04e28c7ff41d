"""The rigs and rendered recordings that `rig_check.py` scores."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np

from geo_perception.arrays import ByteArray
from geo_perception.atomic import write_bytes
from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, KannalaBrandt, Rig, pose_from_rpy
from geo_perception.omni.check.features import Detector, Features
from geo_perception.scenes import RigFrame, render_rig, scene_for

SIDE, NOISE, GAIN = 512, 2.0, 0.15  # pixels; grey levels; how far each camera's exposure may be from the rest


def rig_of(field_deg: float, places: list[tuple[float, float, float, float]]) -> Rig:
    """Level cameras, each at x, y, z and yaw."""
    half, centre = np.radians(field_deg / 2), (SIDE - 1) / 2
    lens = KannalaBrandt(centre / half, centre / half, centre, centre)
    cameras = [Camera(f"cam{k}", lens, SIDE, SIDE, max_angle=half) for k in range(len(places))]
    poses = [pose_from_rpy(place[:3], (0, 0, place[3])) @ LINK_FROM_OPTICAL for place in places]
    return Rig.from_poses(cameras, poses, body_frame=False)


def ring(cameras: int, radius_m: float, field_deg: float) -> Rig:
    yaws = -2 * np.pi * np.arange(cameras) / cameras
    return rig_of(field_deg, [(radius_m * np.cos(yaw), radius_m * np.sin(yaw), 0, yaw) for yaw in yaws])


RIGS = {  # named for their width and field of view
    "Stereo, 0.1 m, 100°": rig_of(100, [(0, 0.05, 0, 0), (0, -0.05, 0, 0)]),
    "Upright stereo, 0.5 m, 200°": rig_of(200, [(0, 0, 0.25, 0), (0, 0, -0.25, 0)]),
    "Back to back, 0.06 m, 210°": ring(2, 0.03, 210),
    "Two pairs, 0.14 m, 210°": rig_of(210, [(x, y, 0, np.pi * (x < 0)) for x in (0.04, -0.04) for y in (0.06, -0.06)]),
    "Ring of 4, 0.12 m, 160°": ring(4, 0.06, 160),
    "Ring of 4, 1 m, 230°": ring(4, 0.5, 230),
    "Ring of 6, 0.24 m, 115°": ring(6, 0.12, 115),
    "Ring of 6, 1 m, 200°": ring(6, 0.5, 200),
}


def record(rig: Rig, seed: int) -> RigFrame:
    """A scene of any kind, with each camera's own exposure and noise."""
    frame, rng = render_rig(rig, scene_for(rig, seed, None), 160), np.random.default_rng(seed)

    def spoil(image: ByteArray) -> ByteArray:
        exposed = image * rng.uniform(1 - GAIN, 1 + GAIN) + rng.normal(0, NOISE, (*image.shape[:2], 1))
        return np.asarray(exposed.clip(0, 255).round(), np.uint8)

    return replace(frame, images=[spoil(image) for image in frame.images])


def recordings(name: str, seeds: range, cache: Path) -> list[tuple[RigFrame, list[Features]]]:
    """Each scene's frame and its features. Empty `cache` after changing the renderer or the detector."""
    rig, found = RIGS[name], []
    for seed in seeds:
        path = cache / f"{name} {seed}.pickle"
        if not path.exists():
            frame = record(rig, seed)
            detector = Detector(rig.cameras[0])  # all have the same lens
            write_bytes(path, pickle.dumps((frame, [detector(image) for image in frame.images])))
        found.append(pickle.loads(path.read_bytes()))
    return found
