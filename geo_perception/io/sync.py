"""Grouping the frames of several cameras by the instant at which they were taken."""

from collections import deque
from dataclasses import dataclass, field
from statistics import median_low
from typing import Generic, TypeVar

from geo_perception.geometry.rig import MIN_CAMERAS

T = TypeVar("T")

MAX_INSTANTS = 12  # bounds memory, and how many frames one camera may lag behind the others
_PERIOD_SAMPLES = 5


@dataclass(frozen=True)
class FrameSet(Generic[T]):
    frames: tuple[T | None, ...]  # None for a camera that is missing
    stamp_ns: int  # of the first camera present
    skew_ns: int  # from the earliest stamp to the latest
    arrival_ns: int  # of the last frame


@dataclass
class _Stream:
    """What one camera has sent so far."""

    stamp_ns: int | None = None
    arrival_ns: int = 0
    stamp_steps: deque[int] = field(default_factory=lambda: deque(maxlen=_PERIOD_SAMPLES))
    arrival_steps: deque[int] = field(default_factory=lambda: deque(maxlen=_PERIOD_SAMPLES))
    last_instant: int = -1
    closed_up_to: int = -1  # instants from before this camera's stamps last went back

    def note(self, stamp_ns: int, arrival_ns: int) -> None:
        if self.stamp_ns is not None:
            self.arrival_steps.append(arrival_ns - self.arrival_ns)
            if stamp_ns > self.stamp_ns:
                self.stamp_steps.append(stamp_ns - self.stamp_ns)
            else:
                self.closed_up_to = self.last_instant
        self.stamp_ns, self.arrival_ns = stamp_ns, arrival_ns


@dataclass
class _Instant(Generic[T]):
    number: int
    opened_ns: int
    arrival_ns: int = 0
    stamps: dict[int, int] = field(default_factory=dict)
    frames: dict[int, T] = field(default_factory=dict)
    given: bool = False  # from then on it holds no frames, and only notes which cameras come late
    stamps_before: dict[int, int] = field(default_factory=dict)  # those of the set given before this one

    def span_with(self, stamp_ns: int) -> int:
        stamps = [stamp_ns, *self.stamps.values()]
        return max(stamps) - min(stamps)


class Synchroniser(Generic[T]):
    """While every camera works, gives only complete sets, each as soon as its last frame is added.

    When no set has come together for `timeout_s`, it goes on without the cameras that are missing. It waits for a
    camera again once that has been in step twice running. Stamps may loop, jump, stand still or be zero.

    `now_ns` is the time of arrival, on any clock that never goes back.
    """

    def __init__(self, cameras: int, tolerance_s: float, timeout_s: float) -> None:
        self._tolerance_ns, self._timeout_ns = round(tolerance_s * 1e9), round(timeout_s * 1e9)
        self._streams = [_Stream() for _ in range(cameras)]
        self._awaited = set(range(cameras))
        self._instants: deque[_Instant[T]] = deque()
        self._opened = 0
        self._last_given: _Instant[T] = _Instant(-1, 0)

    def add(self, camera: int, stamp_ns: int, frame: T, now_ns: int) -> list[FrameSet[T]]:
        """The sets that are ready now, oldest first."""
        sets = self.expire(now_ns)
        instant = self._instant_for(camera, stamp_ns, now_ns)
        instant.stamps[camera] = stamp_ns
        if instant.given:
            self._take_back(instant)
        else:
            instant.frames[camera], instant.arrival_ns = frame, now_ns
        return sets + self._give_ready()

    def expire(self, now_ns: int) -> list[FrameSet[T]]:
        """The sets that have waited long enough. Call it now and then while nothing arrives, and at the end."""
        sets = []
        while self._instants and (
            len(self._instants) > MAX_INSTANTS or now_ns - self._instants[0].opened_ns >= self._timeout_ns
        ):
            oldest = self._instants[0]
            if oldest.number > self._last_given.number and len(oldest.frames) >= MIN_CAMERAS:
                self._awaited = set(oldest.frames)
                sets += self._give_ready()
            self._instants.popleft()
        return sets

    def _instant_for(self, camera: int, stamp_ns: int, now_ns: int) -> _Instant[T]:
        stream = self._streams[camera]
        stands_still = stamp_ns == stream.stamp_ns
        stream.note(stamp_ns, now_ns)
        # A stamp that stands still, as zero does, says nothing: then frames that arrive together belong together.
        opened_since = now_ns - (median_low(stream.arrival_steps) // 2 if stands_still else self._timeout_ns)
        candidates = [
            instant
            for instant in reversed(self._instants)
            if camera not in instant.stamps
            and instant.number > stream.closed_up_to
            and instant.opened_ns >= opened_since
        ]
        match = min(candidates, key=lambda instant: instant.span_with(stamp_ns), default=None)
        if match is None or match.span_with(stamp_ns) > self._max_span_ns():
            match = _Instant(self._opened, now_ns)
            self._instants.append(match)
            self._opened += 1
        stream.last_instant = match.number
        return match

    def _max_span_ns(self) -> int:
        """Under half of the frame period, whatever the tolerance, so that neighbouring instants never match."""
        periods = [median_low(stream.stamp_steps) for stream in self._streams if stream.stamp_steps]
        return min([self._tolerance_ns, *((period - 1) // 2 for period in periods)])

    def _give_ready(self) -> list[FrameSet[T]]:
        return [self._give(instant) for instant in self._instants if self._awaited <= instant.frames.keys()]

    def _give(self, instant: _Instant[T]) -> FrameSet[T]:
        frames = tuple(instant.frames.pop(camera, None) for camera in range(len(self._streams)))
        instant.given, instant.stamps_before = True, self._last_given.stamps
        self._last_given = instant
        self._take_back(instant)
        stamp_ns = instant.stamps[min(instant.stamps)]
        return FrameSet(frames, stamp_ns, instant.span_with(stamp_ns), instant.arrival_ns)

    def _take_back(self, instant: _Instant[T]) -> None:
        """Twice running, so that a much slower camera doesn't hold up the others after each of its frames."""
        self._awaited |= instant.stamps.keys() & instant.stamps_before.keys()
