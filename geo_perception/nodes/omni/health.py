"""What the node notes about its own running, and the verdict for /diagnostics."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus

from geo_perception.errors import InputError
from geo_perception.nodes.diagnostics import Events, Refusals, Report, typical
from geo_perception.nodes.omni.rig_watch import RigWatch

_SLOW_SHARE = 0.7  # of the fastest camera's rate
_FRAMES_TO_COMPARE_RATES = 8
_TIMED_SETS = 10


@dataclass
class Stream:
    """One image topic."""

    received: Events = field(default_factory=Events)
    matched: Events = field(default_factory=Events)
    unstamped: Events = field(default_factory=Events)


class Health:
    def __init__(self) -> None:
        self.streams: dict[str, Stream] = {}
        self.sets, self.published = Events(), Events()
        self.offered = self.taken = 0  # sets, by the worker
        self.skew_ms: deque[float] = deque(maxlen=_TIMED_SETS)
        self.inference_ms: deque[float] = deque(maxlen=_TIMED_SETS)
        self.latency_ms: deque[float] = deque(maxlen=_TIMED_SETS)
        self.covered: list[str] = []  # in the last set
        self.backend = self.waiting_for = self.fault = ""
        self._refusals: defaultdict[str, Refusals] = defaultdict(Refusals)

    def refuse(self, topic: str, error: InputError) -> None:
        """Each topic is throttled by itself, so that one bad camera doesn't hide another."""
        self._refusals[topic].add(f"Skipped a bad message on {topic}", str(error))

    def report(self, subscribed: bool, watch: RigWatch) -> Report:
        refusals = self._refusals.copy()  # the worker may be adding
        stopped = [text for text in (self.waiting_for and f"waiting for {self.waiting_for}", self.fault) if text]
        problems = [*stopped, *self._stream_problems()]
        problems += [f"bad messages on {topic}: {r.cause}" for topic, r in refusals.items() if r.events.recent]
        if subscribed:
            problems += [f"{camera} is black or covered" for camera in self.covered]
        problems += watch.problems
        values = self._values(sum(r.events.total for r in refusals.values())) | watch.values
        if not problems:
            return Report(DiagnosticStatus.OK, "running" if subscribed else "idle: nobody subscribes", values)
        flowing = not stopped and (self.published if subscribed else self.sets).recent
        return Report(DiagnosticStatus.WARN if flowing else DiagnosticStatus.ERROR, "; ".join(problems), values)

    def _stream_problems(self) -> Iterable[str]:
        fastest = max(stream.received.recent for stream in self.streams.values())
        for topic, stream in self.streams.items():
            if not stream.received.recent:
                yield f"no images on {topic}"
            elif fastest >= _FRAMES_TO_COMPARE_RATES and stream.received.recent < _SLOW_SHARE * fastest:
                yield f"{topic} is slow: {stream.received.rate_hz:.1f} Hz"
            elif not stream.matched.recent:
                yield f"{topic} is out of step with the other cameras"
            elif stream.unstamped.recent:
                yield f"{topic} has zero stamps"

    def _values(self, bad_messages: int) -> dict[str, str]:
        return {
            "backend": self.backend,
            "rate_hz": f"{self.published.rate_hz:.1f}",
            "latency_ms": typical(self.latency_ms),
            "inference_ms": typical(self.inference_ms),
            "stamp_skew_ms": typical(self.skew_ms),
            "dropped_sets": str(self.offered - self.taken),
            "unmatched_images": str(sum(s.received.total - s.matched.total for s in self.streams.values())),
            "bad_messages": str(bad_messages),
            **{f"camera{i}_rate_hz": f"{s.received.rate_hz:.1f}" for i, s in enumerate(self.streams.values())},
        }
