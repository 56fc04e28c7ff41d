"""Reading and writing /tf_static. It needs only tf2_msgs, and pip's ROS wheels lack even that."""

from collections.abc import Callable

from rclpy.node import Node

from geo_perception.arrays import FloatArray
from geo_perception.io.messages import Message
from geo_perception.nodes import qos
from geo_perception.nodes.builder import BUILD

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

TOPIC = "/tf_static"
AVAILABLE = TFMessage is not None

Link = tuple[str, str, FloatArray]  # parent, child, parent_from_child


def subscribe(node: Node, callback: Callable[[Message], None]) -> None:
    node.create_subscription(TFMessage, TOPIC, callback, qos.STATIC_TF_IN)


class StaticPublisher:
    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(TFMessage, TOPIC, qos.STATIC_TF_OUT)

    def publish(self, links: list[Link]) -> None:
        """All of the node's links at once: those who join later get only the last message."""
        now_ns = self._clock.now().nanoseconds
        transforms = [BUILD.transform(BUILD.header(now_ns, parent), child, pose) for parent, child, pose in links]
        self._publisher.publish(TFMessage(transforms=transforms))
