"""A node as a process: signals, logging and exit codes."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from geo_perception.errors import InputError

# Compiling a network can't be interrupted, and `ros2 launch` loses patience after 5 s.
STOP_DEADLINE_S = 4.0
_SPIN_TIMEOUT_S = 0.1  # Python handles a signal only between waits


def run(name: str, make_node: Callable[[], Any]) -> int:
    """Spin a node with `start` and `stop` methods until SIGINT or SIGTERM. A user's mistake gives one line and 2."""
    signals = _catch_signals()
    try:
        _spin(make_node, signals)
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    return 0


def _catch_signals() -> list[int]:
    """The list of signals so far. Nothing is raised, so no callback or inference is cut in half."""
    signals: list[int] = []

    def on_signal(number: int, _frame: object) -> None:
        signals.append(number)
        deadline = threading.Timer(STOP_DEADLINE_S, _abandon)
        deadline.daemon = True
        deadline.start()

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, on_signal)
    return signals


def _abandon() -> None:
    print("Stopped without waiting for the work in hand", file=sys.stderr, flush=True)
    os._exit(0)


def _spin(make_node: Callable[[], Any], signals: list[int]) -> None:
    # Imported here so that a signal during these slow imports is already caught.
    try:
        import rclpy
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; source your ROS 2 setup file, or install geo_perception[ros]") from error
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    except (rcl.RCLError, rcl.RCLInvalidROSArgsError, rcl.UnknownROSArgsError) as error:
        raise InputError(" ".join(f"bad ROS arguments: {error}".split())) from error
    _forward_logging(node.get_logger())
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        node.start()
        while not signals:
            try:
                executor.spin_once(_SPIN_TIMEOUT_S)
            except rcl.RCLError as error:
                # rclpy raises this out of its own service when asked, say, to activate an active node.
                if "transition" not in str(error).lower():
                    raise
                node.get_logger().warning("Ignored a lifecycle transition that does not start from the present state")
    finally:
        node.stop()
        node.destroy_node()
        rclpy.shutdown()


def _forward_logging(ros_logger: Any) -> None:
    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # Two calls, as rclpy ties a severity to each line of code.
            if record.levelno >= logging.WARNING:
                ros_logger.warning(record.getMessage())
            else:
                ros_logger.info(record.getMessage())

    logger = logging.getLogger("geo_perception")
    logger.addHandler(Forward())
    logger.setLevel(logging.INFO)
    logger.propagate = False
