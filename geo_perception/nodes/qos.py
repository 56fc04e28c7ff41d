"""The quality of service of each kind of topic."""

from collections.abc import Callable
from typing import Any

from rclpy.exceptions import InvalidTopicNameException, ParameterException
from rclpy.lifecycle import LifecycleNode
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions, QoSPolicyKind

from geo_perception.errors import InputError
from geo_perception.io.messages import Message

DIAGNOSTICS = QoSProfile(depth=10)
SERVICE = QoSProfile(depth=1000)  # the default of 10 would lose the requests of a burst without a word
STATIC_TF_OUT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF_IN = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_OVERRIDABLE = QoSOverridingOptions(
    policy_kinds=(QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY)
)

# rclpy writes overrides into the profile that it is given, so each topic below gets a new one.


def subscribe_to_sensor(node: LifecycleNode, kind: type, topic: str, callback: Callable[[Message], None]) -> Any:
    """Best effort, which matches any publisher."""
    profile = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
    return _overridable(node.create_subscription, kind, topic, callback, profile)


def advertise_output(node: LifecycleNode, kind: type, topic: str) -> Any:
    """Reliable, which matches any subscriber, and silent while the node is not active."""
    return _overridable(node.create_lifecycle_publisher, kind, topic, QoSProfile(depth=1))


def _overridable(create: Callable[..., Any], kind: type, topic: str, *arguments: Any) -> Any:
    try:
        return create(kind, topic, *arguments, qos_overriding_options=_OVERRIDABLE)
    except (InvalidTopicNameException, ParameterException, RuntimeError) as error:
        raise InputError(f"the topic {topic!r} can't be set up: {str(error).splitlines()[0]}") from error
