"""Video from a camera or a rig that moves through a scene, with exact poses and geometry."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.geometry import LINK_FROM_OPTICAL, Camera, ErpGrid, Rig
from geo_perception.scenes.movers import random_mover, with_movers
from geo_perception.scenes.paths import MOTIONS, random_path, wobble
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.scene import Scene
from geo_perception.scenes.stage import Dice
from geo_perception.scenes.views import View, look, metered_gain, view_of
from geo_perception.settings import check_settings, setting

METER_GRID = ErpGrid(16, 32)


@dataclass(frozen=True)
class ClipOptions:
    frames: int = setting(60, "How many frames", limits=(1, 100_000))
    rate_hz: float = setting(30.0, "Frames a second", limits=(0.1, 1000))
    motion: str = setting("walk", "How the camera moves", choices=MOTIONS)
    speed_m_s: float = setting(0.5, "The top speed of a walk or an orbit", limits=(0.01, 10))
    clearance_m: float = setting(0.3, "The least distance from any camera to any object", limits=(0, 100))
    movers: int = setting(0, "Moving objects", limits=(0, 20))
    shutter_s: float = setting(0.0, "How long a frame is exposed; 0 gives no motion blur", limits=(0, 0.1))
    blur_samples: int = setting(5, "Renderings that a blurred frame is the mean of; made odd", limits=(1, 99))
    exposure_stops: float = setting(0.0, "How far the exposure drifts either way", limits=(0, 8))
    seed: int = setting(0, "Chooses the path, the moving objects and the drift")

    def __post_init__(self) -> None:
        check_settings(self)


@dataclass(frozen=True, eq=False)
class ClipFrame:
    """The stamp, the poses and the geometry are those of the middle of the exposure."""

    stamp: float
    world_from_body: FloatArray  # (4, 4) from the rig frame, or from a lone camera's with x forward and z up
    views: list[View]  # one for each camera
    moving: list[BoolArray]  # for each view, (H, W): where it shows a moving object


class Clip:
    """Frames are rendered when they are asked for, in any order. Keyword arguments override fields of `options`."""

    def __init__(
        self, scene: Scene, sensor: Camera | Rig, options: ClipOptions | None = None, **overrides: Any
    ) -> None:
        self.options = options = replace(options or ClipOptions(), **overrides)
        self.stamps = np.arange(options.frames) / options.rate_hz
        clearance_m = options.clearance_m
        if isinstance(sensor, Rig):
            self._mounted = list(zip(sensor.cameras, sensor.rig_from_camera, strict=True))
            clearance_m += sensor.radius_m
        else:
            self._mounted = [(sensor, LINK_FROM_OPTICAL)]
        # Dice of their own, so that an option changes only what it names.
        for_path, for_movers, for_drift = (Dice(f"{options.seed} {use}") for use in ("path", "movers", "drift"))
        seconds = self.stamps[-1] + options.shutter_s
        self._path = random_path(scene, for_path, options.motion, seconds, options.speed_m_s, clearance_m)
        self.world_from_body = poses = np.stack([self._path(stamp) for stamp in self.stamps])
        self._movers = [random_mover(scene, for_movers, self.stamps, poses, clearance_m) for _ in range(options.movers)]
        self._scene, self._drift = scene, wobble(for_drift, 1)
        self._gain = metered_gain([cast(scene, np.zeros(3), METER_GRID.rays)[0]])

    def __len__(self) -> int:
        return len(self.stamps)

    def __iter__(self) -> Iterator[ClipFrame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> ClipFrame:
        stamp = float(self.stamps[index])
        views = [self._view(camera, body_from_camera, stamp) for camera, body_from_camera in self._mounted]
        moving = [(view.primitive >= 0) & (view.primitive < len(self._movers)) for view in views]
        return ClipFrame(stamp, self.world_from_body[index], views, moving)

    def true_range(self, index: int, grid: ErpGrid) -> FloatArray:
        """The true panorama from the body's origin, with its axes."""
        pose = self.world_from_body[index]
        return cast(self.scene_at(self.stamps[index]), pose[:3, 3], grid.rays @ pose[:3, :3].T, shaded=False)[1]

    def scene_at(self, stamp: float) -> Scene:
        return with_movers(self._scene, self._movers, stamp)

    def _view(self, camera: Camera, body_from_camera: FloatArray, stamp: float) -> View:
        side = self.options.blur_samples // 2 if self.options.shutter_s else 0
        pose = self._path(stamp) @ body_from_camera
        hits = look(self.scene_at(stamp), camera, pose)
        light = hits.light
        for k in (*range(-side, 0), *range(1, side + 1)):
            then = stamp + self.options.shutter_s * k / (2 * side + 1)
            light = light + look(self.scene_at(then), camera, self._path(then) @ body_from_camera).light
        gain = self._gain * 2 ** (self.options.exposure_stops * self._drift(stamp).item())
        return view_of(replace(hits, light=light / (2 * side + 1)), camera, pose, gain)
