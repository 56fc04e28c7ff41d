"""Cameras fixed to one another. The rig frame has x forward, y left, z up, and its origin at their mean centre."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry.camera import Camera
from geo_perception.geometry.erp import ErpGrid
from geo_perception.geometry.transforms import LINK_FROM_OPTICAL, invert, pose_from_matrix, rigid

logger = logging.getLogger(__name__)

MIN_CAMERAS, MAX_CAMERAS = 2, 8
MIN_BASELINE_M = 0.002  # less is within a calibration's own error
MAX_BASELINE_M = 7.0  # a long van; most small rigs written in centimetres come out larger
_SMALLEST_LIKELY_RIG_M = 0.02
_OVERLAP_GRID = ErpGrid(90, 180)  # an overlap narrower than its 2° is of no use


@dataclass(frozen=True, eq=False)
class Rig:
    """Build one with `from_poses`."""

    cameras: tuple[Camera, ...]
    rig_from_camera: FloatArray  # (N, 4, 4), from each optical frame
    body_from_rig: FloatArray | None = None  # None when the mounting is unknown

    def __post_init__(self) -> None:
        poses = _checked_poses(self.cameras, self.rig_from_camera)
        poses.setflags(write=False)
        object.__setattr__(self, "cameras", tuple(self.cameras))
        object.__setattr__(self, "rig_from_camera", poses)
        self._check_size()
        self._check_overlap()

    @classmethod
    def from_poses(
        cls, cameras: Sequence[Camera], frame_from_camera: Sequence[ArrayLike] | FloatArray, *, body_frame: bool
    ) -> "Rig":
        """A rig from each optical frame's pose in any one frame.

        With `body_frame` that frame has x forward and z up, and the rig takes its axes. Otherwise the rig's x is
        camera 0's optical axis and its z is up in that camera's image.
        """
        poses = _checked_poses(cameras, frame_from_camera)
        if not body_frame:
            poses = LINK_FROM_OPTICAL @ invert(poses[0]) @ poses
        frame_from_rig = pose_from_matrix(poses[:, :3, 3].mean(0), np.eye(3))
        rig = cls(tuple(cameras), invert(frame_from_rig) @ poses, frame_from_rig if body_frame else None)
        pairs = (f"{cameras[i].name}-{cameras[j].name} {length:.3f}" for (i, j), length in rig.baselines_m.items())
        logger.info("Baselines in metres: %s", ", ".join(pairs))
        return rig

    def mounted(self, body_from_camera0: ArrayLike) -> "Rig":
        """The same cameras with the body's axes, given the pose of camera 0's optical frame on the body."""
        body_from_rig = rigid(body_from_camera0, "the mounting") @ invert(self.rig_from_camera[0])
        return Rig.from_poses(self.cameras, body_from_rig @ self.rig_from_camera, body_frame=True)

    @property
    def centres(self) -> FloatArray:
        """(N, 3) in the rig frame."""
        return self.rig_from_camera[:, :3, 3]

    @property
    def radius_m(self) -> float:
        """The distance from the rig's centre to its farthest camera."""
        return float(np.linalg.norm(self.centres, axis=1).max())

    @property
    def baselines_m(self) -> dict[tuple[int, int], float]:
        """The distance between each pair of cameras, by their indices."""
        pairs = combinations(range(len(self.cameras)), 2)
        return {(i, j): float(np.linalg.norm(self.centres[i] - self.centres[j])) for i, j in pairs}

    def _check_size(self) -> None:
        span = max(self.baselines_m.values())
        if span < MIN_BASELINE_M:
            raise InputError(
                f"the cameras have no baseline: they are at most {span * 1000:.2g} mm apart, and range needs "
                f"{MIN_BASELINE_M * 1000:g} mm or more; check the translations, which are in metres"
            )
        if span > MAX_BASELINE_M:
            sizes = {"millimetres": span / 1000, "centimetres": span / 100}
            likely = [f"{u} ({m:.3g} m)" for u, m in sizes.items() if _SMALLEST_LIKELY_RIG_M <= m <= MAX_BASELINE_M]
            raise InputError(
                f"the cameras are up to {span:.4g} m apart, and a rig spans at most {MAX_BASELINE_M:g} m; the poses "
                f"are probably in {' or '.join(likely) or 'another unit'}: convert them to metres"
            )

    def _check_overlap(self) -> None:
        sees = [
            np.isfinite(camera.project(_OVERLAP_GRID.rays @ pose[:3, :3])[..., 0])
            for camera, pose in zip(self.cameras, self.rig_from_camera, strict=True)
        ]
        pairs = (pair for pair, length in self.baselines_m.items() if length >= MIN_BASELINE_M)
        if not any((sees[i] & sees[j]).any() for i, j in pairs):
            raise InputError(
                "the cameras have no overlap: no direction is seen from two different positions; "
                "check the rotations, fields of view and masks"
            )


def _checked_poses(cameras: Sequence[Camera], poses: Sequence[ArrayLike] | FloatArray) -> FloatArray:
    names = [camera.name for camera in cameras]
    if not MIN_CAMERAS <= len(names) <= MAX_CAMERAS:
        raise InputError(f"a rig needs {MIN_CAMERAS} to {MAX_CAMERAS} cameras, but this one has {len(names)}")
    if len(set(names)) < len(names):
        raise InputError(f"the cameras are named {', '.join(names)}; give each a name of its own")
    if len(poses) != len(names):
        raise InputError(f"there are {len(names)} cameras but {len(poses)} poses; expected one pose for each")
    return np.stack([rigid(pose, f"the pose of {name}") for name, pose in zip(names, poses, strict=True)])
