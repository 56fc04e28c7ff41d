"""The node as a process, and a second node that plays its cameras and listens to it over DDS."""

import itertools
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from geo_perception.io.frame_tree import FrameTree
from geo_perception.io.messages import stamp_ns
from geo_perception.nodes import static_tf
from geo_perception.nodes.builder import BUILD

needs_tf = pytest.mark.skipif(not static_tf.AVAILABLE, reason="needs tf2_msgs: pip install ./test/tf2_msgs")

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
START_S, ANSWER_S = 240, 40  # generous, for a cold cache on a loaded machine
PERIOD_S = 0.1

_numbers = itertools.count()


def command_of(executable):
    return [sys.executable, "-m", f"geo_perception.nodes.{executable}"]


NODE = command_of("omni_depth")


def pixels(message):
    dtype, depth = {"32FC1": (np.float32, ()), "rgb8": (np.uint8, (3,))}[message.encoding]
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width, *depth)


def assert_same_range(message, expected):
    """Allows for the few pixels that rounding in a pose tips over a threshold."""
    assert np.isclose(pixels(message), expected, rtol=1e-2, equal_nan=True).mean() > 0.995


class Bench:
    """Topics and frames are under `name`, so that benches don't hear each other."""

    executable = "omni_depth"

    def __init__(self, command=None, environment=None, **parameters):
        self.name = f"bench{next(_numbers)}"
        self.node = rclpy.create_node("bench", namespace=self.name, use_global_arguments=False)
        self.heard, self.tree = defaultdict(list), FrameTree()
        self._executor, self._publishers, self._status = SingleThreadedExecutor(), {}, None
        self._stamps = itertools.count(1_700_000_000 * 10**9, round(PERIOD_S * 1e9))
        self._executor.add_node(self.node)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        if static_tf.AVAILABLE:
            self.node.create_subscription(static_tf.TFMessage, "/tf_static", self._on_tf, LATCHED)

        self._folder = tempfile.TemporaryDirectory()
        self._log, file = Path(self._folder.name, "log"), Path(self._folder.name, "parameters.yaml")
        given = self.usual_parameters() | parameters
        given = {
            key.format(name=self.name): v.format(name=self.name) if isinstance(v, str) else v
            for key, v in given.items()
        }
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": given}}))
        command = command or [
            *command_of(self.executable),
            "--ros-args",
            "-r",
            "__ns:=/{name}",
            "--params-file",
            "{file}",
        ]
        with self._log.open("w") as log:
            words = [word.format(name=self.name, file=file) for word in command]
            self.process = subprocess.Popen(words, stdout=log, stderr=log, env=environment)

    def usual_parameters(self):
        return {"preset": "fast", "frame_id": self.frame("rig"), "rig_check_period_s": 0}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            self._executor.shutdown()
            self.node.destroy_node()
            self._folder.cleanup()

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.process.wait(ANSWER_S)

    def frame(self, name):
        return f"{self.name}/{name}"

    def listen(self, topic, kind=Image):
        return self.node.create_subscription(kind, topic, lambda message: self.heard[topic].append(message), 10)

    def publish(self, topic, message, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self._publishers[topic].publish(message)

    def publish_tf(self, links):
        transforms = [BUILD.transform(BUILD.header(0, self.frame(a)), self.frame(b), pose) for a, b, pose in links]
        self.publish("/tf_static", static_tf.TFMessage(transforms=transforms), LATCHED)

    def next_stamp(self):
        return next(self._stamps)

    def send(self, images, stamp=None, change=lambda camera, message: None):
        """One image from each camera that has one; `change` may spoil a message. Gives the stamp."""
        stamp = self.next_stamp() if stamp is None else stamp
        for camera, image in enumerate(images):
            if image is not None:
                message = BUILD.image(BUILD.header(stamp, self.frame(f"cam{camera}")), image)
                change(camera, message)
                self.publish(f"cam{camera}/image_raw", message)
        return stamp

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def until(self, condition, feed=lambda: None, seconds=ANSWER_S):
        """Call `feed` at the cameras' rate until `condition` gives something, and give that."""
        end = time.monotonic() + seconds
        while not (found := condition()):
            assert self.process.poll() is None, f"the node ended:\n{self.log}"
            assert time.monotonic() < end, f"timed out, with the status {self._status}:\n{self.log}"
            feed()
            self.spin(PERIOD_S)
        return found

    def status(self, condition, feed=lambda: None, seconds=ANSWER_S):
        """The next diagnostic status whose message meets `condition`."""
        self._status = None
        return self.until(lambda: self._status and condition(self._status.message) and self._status, feed, seconds)

    def running(self, feed):
        """Wait until all cameras are in step and the node finds nothing wrong."""
        return self.status(lambda message: message == "running", feed, START_S)

    def answer(self, feed, topics=("omni/range",)):
        """A message from each topic, all for one set that `feed` sends from now on. `feed` gives its stamp."""
        stamps = []

        def complete():
            by_stamp = [{stamp_ns(message): message for message in self.heard[topic]} for topic in topics]
            common = set(stamps).intersection(*by_stamp)
            return common and [messages[max(common)] for messages in by_stamp]

        self.heard.clear()
        return self.until(complete, lambda: stamps.append(feed()))

    def call(self, kind, service, request):
        client = self.node.create_client(kind, f"{self.executable}/{service}")
        self.until(client.service_is_ready, seconds=START_S)
        future = client.call_async(request)
        self.until(future.done, seconds=START_S)
        return future.result()

    def transition(self, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self.call(ChangeState, "change_state", request).success

    def _on_diagnostics(self, message):
        if message.status[0].name == f"{self.name}/{self.executable}":
            self._status = message.status[0]

    def _on_tf(self, message):
        for transform in message.transforms:
            self.tree.add(transform)


def figures(status):
    return {item.key: item.value for item in status.values}
