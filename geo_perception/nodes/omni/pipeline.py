"""All that exists while the node is configured: images in, the estimator on its thread, results out."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rclpy.lifecycle import LifecycleNode

from geo_perception.errors import InputError
from geo_perception.geometry import Rig
from geo_perception.geometry.rig import MIN_CAMERAS
from geo_perception.io.messages import Message
from geo_perception.io.sync import FrameSet
from geo_perception.nodes import static_tf
from geo_perception.nodes.diagnostics import Report
from geo_perception.nodes.omni.health import Health
from geo_perception.nodes.omni.inputs import Inputs
from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.omni.outputs import Outputs, Products
from geo_perception.nodes.omni.rig_source import RigSource
from geo_perception.nodes.omni.rig_watch import RigWatch
from geo_perception.nodes.worker import Worker
from geo_perception.omni import OmniDepth
from geo_perception.omni.options import OmniOptions

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Built:
    """What follows from one rig."""

    make_rig: Callable[[], Rig]
    estimator: OmniDepth
    products: Products


class Pipeline:
    def __init__(self, node: LifecycleNode, options: NodeOptions, estimator_options: OmniOptions) -> None:
        self.active = False
        self._options, self._estimator_options, self._clock = options, estimator_options, node.get_clock()
        self._health = Health()
        self._source = RigSource(node, options, self._health)
        options.topics(self._source.camera_count)  # refused before the slow part, if at all
        self._outputs = Outputs(node)
        self._tf = static_tf.StaticPublisher(node) if static_tf.AVAILABLE else None
        self._tf_sent: object = None
        if not self._tf:
            logger.warning("TF is off: tf2_msgs is not installed, so %s is not published", options.frame_id)
        self._built: _Built | None = None
        self._requested = self._source.make_rig
        if self._requested:
            self._build(self._requested)
        self._inputs = Inputs(node, options, self._source, self._health, self._on_set)
        self._worker, self._watch = Worker(), RigWatch(options.rig_check_period_s)

    def tick(self) -> None:
        """Do what no message sets off."""
        self._worker.check()
        self._inputs.expire()
        make_rig = self._source.make_rig
        if make_rig and make_rig is not self._requested:
            self._requested = make_rig
            self._worker.offer(partial(self._build, make_rig))
        self._send_tf()

    def report(self) -> Report:
        return self._health.report(self._outputs.subscribed, self._watch)

    def stop(self) -> None:
        self._watch.stop()
        self._worker.stop()

    @property
    def _current(self) -> _Built | None:
        """None from the moment that the calibration changes until the estimator has caught up."""
        built = self._built
        return built if built and built.make_rig is self._requested is self._source.make_rig else None

    def _build(self, make_rig: Callable[[], Rig]) -> None:
        self._health.fault = "building the estimator"
        logger.info("Building the estimator; the first time, this can take a minute")
        try:
            estimator = OmniDepth(make_rig(), self._estimator_options)
            self._built = _Built(make_rig, estimator, Products(estimator, self._options))
        except InputError as error:
            if not self._built:  # a bad configuration; later it is a bad message, and a better one may follow
                raise
            self._health.fault = f"the new calibration is unusable: {error}"
            logger.warning("Stopped, as %s", self._health.fault)
            return
        self._health.backend, self._health.fault = estimator.backend, ""
        logger.info("Ready: %s, nearest range %.2f m", estimator.backend, estimator.min_range_m)

    def _send_tf(self) -> None:
        built = self._current
        anchor = built and self._source.anchor(built.estimator.rig)
        if self._tf and built and anchor and self._tf_sent != (built.make_rig, anchor[0]):
            self._tf_sent = built.make_rig, anchor[0]
            self._tf.publish(built.products.links(*anchor))

    def _on_set(self, frame_set: FrameSet[Message]) -> None:
        built = self._current
        if not (built and self.active):
            return
        if self._outputs.subscribed:
            self._health.offered += 1
            stamp_ns = frame_set.stamp_ns or self._clock.now().nanoseconds
            self._worker.offer(partial(self._estimate, built, frame_set, stamp_ns))
        self._watch.offer(built.estimator.rig, partial(self._inputs.decode, frame_set, built.estimator.check))

    def _estimate(self, built: _Built, frame_set: FrameSet[Message], stamp_ns: int) -> None:
        self._health.taken += 1
        images = self._inputs.decode(frame_set, built.estimator.check)
        if sum(image is not None for image in images) < MIN_CAMERAS:
            return
        started_ns = time.monotonic_ns()
        result = built.estimator(images)
        self._health.inference_ms.append((time.monotonic_ns() - started_ns) / 1e6)
        self._outputs.publish(built.products.makers(result, stamp_ns))
        self._health.latency_ms.append((time.monotonic_ns() - frame_set.arrival_ns) / 1e6)
        self._health.published.add()
        self._health.covered = [
            f"{camera.name} ({self._inputs.topic_of(index)})"
            for index, camera in enumerate(built.estimator.rig.cameras)
            if camera.name in result.blind and images[index] is not None
        ]
