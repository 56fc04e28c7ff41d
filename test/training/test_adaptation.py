import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.io.folders import FrameFiles
from geo_perception.io.images import write_image
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.storage import load_network
from geo_perception.scenes import demo_rig
from geo_perception.training.adaptation import MAX_JUDGED, Adaptation, split
from geo_perception.training.judging import Verdict
from geo_perception.training.options import RigOptions
from geo_perception.training.rig_batches import rendered


def test_the_end_of_the_recording_is_held_out():
    frames = [FrameFiles(str(k), ("a", "b")) for k in range(1000)]
    learnt, held_out = split(frames)
    assert learnt == frames[:800]
    assert len(held_out) == MAX_JUDGED
    assert min(int(frame.name) for frame in held_out) >= 800
    with pytest.raises(InputError, match="at least 3"):
        split(frames[:2])


def test_a_black_recording_is_refused(tmp_path):
    write_image(tmp_path / "black.png", np.zeros((64, 64), np.uint8))
    frames = [FrameFiles(str(k), (tmp_path / "black.png",) * 4) for k in range(3)]
    with pytest.raises(InputError, match="no two cameras see"):
        Adaptation(load_network(PACKAGED_WEIGHTS), demo_rig(64), frames, partial(rendered, None, 0), RigOptions(64), {})


@pytest.mark.parametrize(
    ("change", "objections"),
    [
        ({}, []),
        ({"mismatch": [0.5, 0.499]}, ["the held-out frames match no better"]),
        ({"frames_improved": 5}, ["the held-out frames match no better"]),
        ({"coverage": [0.9, 0.5]}, ["fewer pixels get a range"]),
        ({"rendered_loss": [0.1, math.nan]}, ["rendered scenes got worse"]),
    ],
)
def test_a_better_match_alone_does_not_earn_weights_their_place(change, objections):
    good = Verdict(10, 9, mismatch=[0.5, 0.45], coverage=[0.9, 0.9], rendered_loss=[0.1, 0.105])
    assert replace(good, **change).objections == objections
