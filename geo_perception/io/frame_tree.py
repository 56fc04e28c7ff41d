"""The tree of static TF frames, with no ROS imported."""

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import invert
from geo_perception.io.messages import Message, pose_of


class FrameTree:
    """As in tf2, a leading slash in a frame's name means nothing."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, FloatArray]] = {}

    def add(self, stamped: Message) -> None:
        """Add a TransformStamped, which replaces any earlier one for its child frame."""
        parent, child = stamped.header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
        if child in self._ancestors(parent):
            raise InputError(f"the transform from {parent!r} to {child!r} closes a loop; TF must be a tree")
        self._parents[child] = parent, pose_of(stamped.transform)

    def lookup(self, target: str, source: str) -> FloatArray | None:
        """target_from_source, or None while nothing joins the two."""
        above_target = self._ancestors(target.lstrip("/"))
        for frame, frame_from_source in self._ancestors(source.lstrip("/")).items():
            if frame in above_target:
                return invert(above_target[frame]) @ frame_from_source
        return None

    def _ancestors(self, frame: str) -> dict[str, FloatArray]:
        """The frame's pose in itself and in each frame above it, nearest first."""
        pose: FloatArray = np.eye(4)
        poses = {frame: pose}
        while frame in self._parents:
            frame, parent_from_child = self._parents[frame]
            poses[frame] = pose = parent_from_child @ pose
        return poses
