import weakref

import numpy as np
import pytest

from geo_perception.io.sync import MAX_INSTANTS, Synchroniser

MS = 10**6
PERIOD = 33 * MS
ALL = (0, 1, 2, 3)


def play(ticks, sends=lambda camera, tick: True, stamp=None, delay=lambda camera, tick: camera * MS, tolerance_s=0.01):
    """Four cameras at 30 Hz; each frame is the number of its true instant. Gives {tick: (cameras, wait in ms)}."""
    stamp = stamp or (lambda camera, tick: 10**12 + tick * PERIOD)
    events = sorted((t * PERIOD + delay(c, t), c, t) for t in range(ticks) for c in ALL if sends(c, t))
    sync, given = Synchroniser(4, tolerance_s, 0.5), {}
    for now, camera, tick in events:
        for found in sync.add(camera, stamp(camera, tick), tick, now):
            (instant,) = set(found.frames) - {None}  # never two instants in one set
            assert instant > max(given, default=-1)  # never twice, or out of order
            given[instant] = tuple(c for c in ALL if found.frames[c] is not None), (now - instant * PERIOD) // MS
    return given


def test_a_set_is_given_with_its_last_frame():
    assert play(20) == dict.fromkeys(range(20), (ALL, 3))


def test_a_set_tells_its_stamp_skew_and_arrival():
    sync = Synchroniser(2, 0.01, 0.5)
    assert sync.add(1, 100 * MS, "b", 7) == []
    (found,) = sync.add(0, 104 * MS, "a", 9)
    assert (found.frames, found.stamp_ns, found.skew_ns, found.arrival_ns) == (("a", "b"), 104 * MS, 4 * MS, 9)


def test_a_lost_frame_costs_only_its_own_set():
    assert play(40, lambda c, t: (c, t) != (2, 5)) == {t: (ALL, 3) for t in range(40) if t != 5}


def test_a_camera_whose_frames_travel_slowly_is_waited_for():
    assert play(40, delay=lambda c, t: 150 * MS * (c == 1)) == dict.fromkeys(range(40), (ALL, 150))


@pytest.mark.parametrize("dead", [0, 3])
def test_the_others_go_on_without_a_dead_camera_and_take_it_back(dead):
    given = play(100, lambda c, t: c != dead or not 10 <= t < 60)
    assert list(given) == list(range(100))
    assert all(given[t][0] == tuple(c for c in ALL if c != dead) for t in range(10, 60))
    assert all(given[t][1] <= 3 for t in range(26, 100))
    assert all(given[t][0] == ALL for t in range(62, 100))


def test_a_camera_that_comes_back_with_a_lag_is_taken_back():
    given = play(100, lambda c, t: c != 3 or t >= 40, delay=lambda c, t: 100 * MS * (c == 3))
    assert all(given[t][0] == ALL for t in range(50, 100))


def test_a_camera_is_taken_back_when_frames_are_further_apart_than_the_timeout():
    given = play(200, lambda c, t: t % 30 == 0 and (c, t) != (3, 30))
    assert given[120] == (ALL, 3)


def test_a_waiting_set_is_given_when_nothing_more_arrives():
    sync = Synchroniser(3, 0.01, 0.5)
    sync.add(1, 5, "b", 0)
    sync.add(2, 5, "c", 0)
    assert sync.expire(499 * MS) == []
    assert [found.frames for found in sync.expire(500 * MS)] == [(None, "b", "c")]


def test_one_camera_alone_makes_no_set():
    assert play(60, lambda c, t: c == 1) == {}


def test_a_camera_at_half_the_rate_sets_the_pace():
    assert play(60, lambda c, t: c != 2 or t % 2 == 0) == dict.fromkeys(range(0, 60, 2), (ALL, 3))


def test_a_much_slower_camera_does_not_hold_up_the_others():
    given = play(150, lambda c, t: c != 3 or t % 30 == 0)
    assert all(given[t][1] <= 3 for t in range(20, 150))


@pytest.mark.parametrize("offset_ms", [20, -20, 10**7, -(10**5)])
def test_a_camera_with_skewed_stamps_is_left_out(offset_ms):
    given = play(80, stamp=lambda c, t: 10**12 + t * PERIOD + offset_ms * MS * (c == 1))
    assert all(given[t] == ((0, 2, 3), 3) for t in range(20, 80))


def test_jitter_within_the_tolerance_loses_nothing():
    jitter = np.random.default_rng(0).integers(0, 9 * MS, (4, 100)).tolist()
    assert play(100, stamp=lambda c, t: t * PERIOD + jitter[c][t]) == dict.fromkeys(range(100), (ALL, 3))


def test_a_tolerance_above_the_period_still_never_mixes_instants():
    lost = np.random.default_rng(1).random((4, 300)) < 0.1
    lost[:, :2] = False
    given = play(300, lambda c, t: not lost[c, t], tolerance_s=0.2)
    assert list(given) == np.flatnonzero(~lost.any(0)).tolist()


CLOCKS = {
    "loops": lambda c, t: (1 + t % 20) * PERIOD,
    "loops quickly": lambda c, t: (1 + t % 3) * PERIOD,
    "jumps ahead": lambda c, t: t * PERIOD + 10**15 * (t > 30),
    "jumps back": lambda c, t: t * PERIOD + 10**15 * (t < 30),
    "pauses": lambda c, t: (min(t, 20) + max(t - 40, 0)) * PERIOD,
    "zero": lambda c, t: 0,
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("unlucky", [0, 3])
def test_a_bad_clock_costs_no_set_and_a_lost_frame_puts_nothing_out_of_step(clock, unlucky):
    given = play(80, lambda c, t: (c, t) != (unlucky, 25), CLOCKS[clock])
    assert given == {t: (ALL, 3) for t in range(80) if t != 25}


def test_a_loop_costs_no_set_when_one_camera_lags():
    given = play(80, stamp=CLOCKS["loops"], delay=lambda c, t: 80 * MS * (c == 2))
    assert given == dict.fromkeys(range(80), (ALL, 80))


def test_few_frames_are_held_however_many_never_match():
    sync, held = Synchroniser(4, 0.001, 60), weakref.WeakValueDictionary()
    for tick in range(2000):
        frame = np.zeros(1)
        held[tick] = frame
        sync.add(tick % 4, tick * PERIOD, frame, 0)
        assert len(held) <= MAX_INSTANTS + 1
