"""While every camera works we give the sets that message_filters gives."""

import numpy as np
import pytest

from geo_perception.io.messages import stamp_ns
from geo_perception.io.sync import Synchroniser

message_filters = pytest.importorskip("message_filters", reason="message_filters comes with a system ROS")
Image = pytest.importorskip("sensor_msgs.msg").Image

MS = 10**6


def arrivals(cameras, jitter_ms, loss):
    """(time, camera, message) at 30 Hz, with delays that differ between cameras by more than a frame."""
    random, events = np.random.default_rng(cameras), []
    for camera in range(cameras):
        delay = int(random.integers(80 * MS))
        for tick in np.flatnonzero(random.random(300) >= loss).tolist():
            message = Image(width=camera)
            stamp = 10**12 + tick * 33 * MS + int(random.integers(jitter_ms * MS + 1))
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
            events.append((stamp + delay, camera, message))
    return sorted(events, key=lambda event: event[:2])


@pytest.mark.parametrize("cameras", [2, 4, 6])
@pytest.mark.parametrize(("jitter_ms", "loss"), [(0, 0), (0, 0.03), (8, 0), (8, 0.03)])
def test_the_sets_are_message_filters_own(cameras, jitter_ms, loss):
    sources = [message_filters.SimpleFilter() for _ in range(cameras)]
    if jitter_ms:
        reference = message_filters.ApproximateTimeSynchronizer(sources, 10, 0.01)
    else:
        reference = message_filters.TimeSynchronizer(sources, 10)
    sync, ours, theirs = Synchroniser(cameras, 0.01, 0.5), [], []
    reference.registerCallback(lambda *messages: theirs.append(messages))
    for now, camera, message in arrivals(cameras, jitter_ms, loss):
        sources[camera].signalMessage(message)
        ours += [found.frames for found in sync.add(camera, stamp_ns(message), message, now)]
    assert len(ours) > 200
    assert ours == theirs
