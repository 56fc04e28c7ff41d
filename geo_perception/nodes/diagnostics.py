"""Publishing a node's health on /diagnostics, and counting events for it."""

import logging
import math
import time
from collections import deque
from dataclasses import dataclass, field
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from geo_perception.nodes import qos
from geo_perception.nodes.builder import BUILD

logger = logging.getLogger(__name__)

WINDOW_S = 2.0
LOG_PERIOD_S = 5.0


@dataclass(frozen=True)
class Report:
    level: bytes  # of DiagnosticStatus
    message: str
    values: dict[str, str] = field(default_factory=dict)


class Events:
    """How often something has happened in all, and within the last `WINDOW_S` of the steady clock."""

    def __init__(self) -> None:
        self.total = 0
        self._times: deque[float] = deque(maxlen=4096)

    def add(self) -> None:
        self.total += 1
        self._times.append(time.monotonic())

    @property
    def recent(self) -> int:
        since = time.monotonic() - WINDOW_S
        return sum(moment > since for moment in self._times.copy())  # another thread may be adding

    @property
    def rate_hz(self) -> float:
        return self.recent / WINDOW_S


class Refusals:
    """Bad input from one source, and its latest cause."""

    def __init__(self) -> None:
        self.events, self.cause = Events(), ""
        self._logged_at = -math.inf

    def add(self, what: str, cause: str) -> None:
        """Count one, and log it unless another was in the log just now."""
        self.events.add()
        self.cause = cause
        if time.monotonic() - self._logged_at >= LOG_PERIOD_S:
            self._logged_at = time.monotonic()
            logger.warning("%s (%d so far): %s", what, self.events.total, cause)


def typical(samples: deque[float]) -> str:
    return f"{median(samples.copy() or [math.nan]):.1f}"


class DiagnosticsPublisher:
    def __init__(self, node: Node) -> None:
        self._name, self._clock = node.get_fully_qualified_name().lstrip("/"), node.get_clock()
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", qos.DIAGNOSTICS)

    def publish(self, report: Report) -> None:
        values = [KeyValue(key=key, value=value) for key, value in report.values.items()]
        status = DiagnosticStatus(
            level=report.level, name=self._name, hardware_id=self._name, message=report.message, values=values
        )
        self._publisher.publish(
            DiagnosticArray(header=BUILD.header(self._clock.now().nanoseconds, ""), status=[status])
        )
