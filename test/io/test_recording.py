from pathlib import Path

from geo_perception.io.folders import FrameFiles
from geo_perception.io.recording import spread_evenly


def picked(total, count, incomplete=()):
    frames = [FrameFiles(str(k), (Path("a"), None if k in incomplete else Path("b"))) for k in range(total)]
    return [int(frame.name) for frame in spread_evenly(frames, count)]


def test_a_sample_spans_the_recording_and_repeats_no_frame():
    assert picked(1000, 4) == [125, 375, 625, 875]
    assert picked(3, 8) == [0, 1, 2]


def test_a_sample_takes_incomplete_frames_only_if_it_must():
    assert picked(4, 2, incomplete=(1, 3)) == [0, 2]
    assert picked(4, 2, incomplete=(1, 2, 3)) == [1, 3]
