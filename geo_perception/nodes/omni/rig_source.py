"""Where the rig comes from: a calibration file, or camera_info and TF; and how it is mounted on the robot."""

from collections.abc import Callable
from functools import partial

import numpy as np
from rclpy.lifecycle import LifecycleNode
from sensor_msgs.msg import CameraInfo

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import Camera, Rig, invert, pose_from_rpy
from geo_perception.io import load_rig, with_masks
from geo_perception.io.calibration import camera_from_info
from geo_perception.io.frame_tree import FrameTree
from geo_perception.io.messages import Message
from geo_perception.nodes import qos, static_tf
from geo_perception.nodes.omni.health import Health
from geo_perception.nodes.omni.options import NodeOptions


class _MissingError(Exception):
    """Names what has yet to arrive."""


class RigSource:
    """`make_rig` is None until all that it needs has arrived, and a new function after each change.

    Making a rig is too slow for a callback, so that is left to the caller.
    """

    def __init__(self, node: LifecycleNode, options: NodeOptions, health: Health) -> None:
        self._options, self._health = options, health
        self._file_rig = load_rig(options.calibration, options.masks or None) if options.calibration else None
        self._info_topics = [] if self._file_rig else options.info_topics()
        self.camera_count = len(self._file_rig.cameras if self._file_rig else self._info_topics)
        self.make_rig: Callable[[], Rig] | None = None
        self._cameras: dict[int, Camera] = {}
        self._frames: dict[int, str] = {}
        self._tree = FrameTree()
        self._made_from: object = None
        self._base_from_tf = bool(options.base_frame) and not options.mounting
        if self._base_from_tf or not self._file_rig:
            self._subscribe(node)
        self._update()

    def note_image(self, camera: int, frame_id: str) -> None:
        """A calibration file names no frames, so then the images do."""
        if self._file_rig and frame_id and self._frames.get(camera) != frame_id:
            self._frames[camera] = frame_id
            self._update()

    def anchor(self, rig: Rig) -> tuple[str, FloatArray] | None:
        """The frame that the rig hangs from in TF, and the rig's pose in it."""
        if self._options.base_frame and rig.body_from_rig is not None:
            return self._options.base_frame, rig.body_from_rig
        if not self._frames:
            return None
        first = min(self._frames)
        return self._frames[first], invert(rig.rig_from_camera[first])

    def _subscribe(self, node: LifecycleNode) -> None:
        if not static_tf.AVAILABLE:
            remedy = "give `mounting` with `base_frame`" if self._file_rig else "give a `calibration` file"
            raise InputError(f"the cameras' poses must come from TF, but tf2_msgs is not installed; {remedy}")
        static_tf.subscribe(node, self._on_transforms)
        self._info_topics = [
            qos.subscribe_to_sensor(node, CameraInfo, topic, partial(self._on_info, index)).topic_name
            for index, topic in enumerate(self._info_topics)
        ]

    def _on_info(self, index: int, info: Message) -> None:
        try:
            camera = camera_from_info(f"cam{index}", info)
            if not info.header.frame_id:
                raise InputError("its frame_id is empty; expected the camera's optical frame")
        except InputError as error:
            self._health.refuse(self._info_topics[index], error)
            return
        known = self._cameras.get(index)
        if not known or (_optics(known), self._frames[index]) != (_optics(camera), info.header.frame_id):
            self._cameras[index], self._frames[index] = camera, info.header.frame_id
            self._update()

    def _on_transforms(self, message: Message) -> None:
        for transform in message.transforms:
            try:
                self._tree.add(transform)
            except InputError as error:
                self._health.refuse(static_tf.TOPIC, error)
        self._update()

    def _update(self) -> None:
        try:
            cameras, poses = self._cameras_and_poses()
            base_from_camera0 = self._base_from_camera0()
        except _MissingError as missing:
            self.make_rig, self._made_from, self._health.waiting_for = None, None, str(missing)
            return
        matrices = poses if base_from_camera0 is None else [*poses, base_from_camera0]
        made_from = [_optics(camera) for camera in cameras], np.round(matrices, 6).tolist()
        if made_from != self._made_from:
            self._made_from, self._health.waiting_for = made_from, ""
            self.make_rig = partial(self._make, cameras, poses, base_from_camera0)

    def _cameras_and_poses(self) -> tuple[list[Camera], list[FloatArray]]:
        """From camera_info and TF; none where a file gives them."""
        silent = [topic for index, topic in enumerate(self._info_topics) if index not in self._cameras]
        if silent:
            raise _MissingError(", ".join(silent))
        order = range(len(self._info_topics))
        return [self._cameras[i] for i in order], [self._lookup(self._frames[0], self._frames[i]) for i in order]

    def _base_from_camera0(self) -> FloatArray | None:
        """From TF, through whichever camera has named its frame."""
        if not self._base_from_tf:
            return None
        if not self._frames:
            raise _MissingError("an image with a frame_id")
        first = min(self._frames)
        base_from_first = self._lookup(self._options.base_frame, self._frames[first])
        if not self._file_rig:
            return base_from_first
        poses = self._file_rig.rig_from_camera
        return base_from_first @ invert(poses[first]) @ poses[0]

    def _lookup(self, target: str, source: str) -> FloatArray:
        pose = self._tree.lookup(target, source)
        if pose is None:
            raise _MissingError(f"a transform from {target} to {source} on {static_tf.TOPIC}")
        return pose

    def _make(self, cameras: list[Camera], poses: list[FloatArray], base_from_camera0: FloatArray | None) -> Rig:
        rig = self._file_rig or self._masked(Rig.from_poses(cameras, poses, body_frame=False))
        if self._options.mounting:
            base_from_calibrated = pose_from_rpy(self._options.mounting[:3], self._options.mounting[3:])
            calibrated_from_rig = np.eye(4) if rig.body_from_rig is None else rig.body_from_rig
            base_from_camera0 = base_from_calibrated @ calibrated_from_rig @ rig.rig_from_camera[0]
        return rig if base_from_camera0 is None else rig.mounted(base_from_camera0)

    def _masked(self, rig: Rig) -> Rig:
        if not self._options.masks:
            return rig
        masked = with_masks(rig, self._options.masks)
        if masked is rig:
            raise InputError(f"{self._options.masks} holds no mask; expected cam0.png, cam1.png and so on")
        return masked


def _optics(camera: Camera) -> object:
    return camera.lens, camera.width, camera.height
