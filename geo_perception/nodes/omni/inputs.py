"""From image topics to one array for each camera."""

import time
from collections.abc import Callable
from functools import partial

from rclpy.lifecycle import LifecycleNode
from sensor_msgs.msg import CompressedImage, Image

from geo_perception.arrays import ByteArray
from geo_perception.errors import InputError
from geo_perception.io.decoding import check_image, decode_image, split_side_by_side
from geo_perception.io.messages import Message, stamp_ns
from geo_perception.io.sync import FrameSet, Synchroniser
from geo_perception.nodes import qos
from geo_perception.nodes.omni.health import Health, Stream
from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.omni.rig_source import RigSource

SizeCheck = Callable[[int, ByteArray], object]


class Inputs:
    """Callbacks only sort messages into sets. `decode` is for the worker, so a dropped set costs almost nothing."""

    def __init__(
        self,
        node: LifecycleNode,
        options: NodeOptions,
        source: RigSource,
        health: Health,
        on_set: Callable[[FrameSet[Message]], None],
    ) -> None:
        self._source, self._health, self._on_set = source, health, on_set
        topics = options.topics(source.camera_count)
        self._cameras_per_topic = source.camera_count // len(topics)
        self._sync: Synchroniser[Message] = Synchroniser(len(topics), options.sync_tolerance_s, options.sync_timeout_s)
        kind = CompressedImage if options.compressed else Image
        self._topics = [
            qos.subscribe_to_sensor(node, kind, topic, partial(self._on_image, index)).topic_name
            for index, topic in enumerate(topics)
        ]
        health.streams = {topic: Stream() for topic in self._topics}

    def topic_of(self, camera: int) -> str:
        return str(self._topics[camera // self._cameras_per_topic])

    def expire(self) -> None:
        self._deliver(self._sync.expire(time.monotonic_ns()))

    def decode(self, frame_set: FrameSet[Message], check: SizeCheck) -> list[ByteArray | None]:
        """None for each camera whose message is missing or bad."""
        images: list[ByteArray | None] = []
        for topic, message in zip(self._topics, frame_set.frames, strict=True):
            try:
                parts = split_side_by_side(decode_image(message), self._cameras_per_topic) if message else []
                for camera, part in enumerate(parts, len(images)):
                    check(camera, part)
            except InputError as error:
                self._health.refuse(topic, error)
                parts = []
            images += parts or [None] * self._cameras_per_topic
        return images

    def _on_image(self, index: int, message: Message) -> None:
        now_ns, stamp, stream = time.monotonic_ns(), stamp_ns(message), self._health.streams[self._topics[index]]
        stream.received.add()
        if not stamp:
            stream.unstamped.add()
        try:
            check_image(message)
            self._source.note_image(index, message.header.frame_id)
        except InputError as error:
            self._health.refuse(self._topics[index], error)
            message = False  # it keeps its place in the set, so that the others needn't wait
        self._deliver(self._sync.add(index, stamp, message, now_ns))

    def _deliver(self, sets: list[FrameSet[Message]]) -> None:
        for frame_set in sets:
            self._health.sets.add()
            self._health.skew_ms.append(frame_set.skew_ns / 1e6)
            for topic, message in zip(self._topics, frame_set.frames, strict=True):
                if message is not None:
                    self._health.streams[topic].matched.add()
        if sets:
            self._on_set(sets[-1])
