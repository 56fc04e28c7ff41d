"""The check on a real rig's own files."""

import numpy as np
import pytest

from geo_perception.io import load_rig
from geo_perception.io.folders import rig_frames
from geo_perception.io.recording import read_frames
from geo_perception.omni.check import Verdict, check_rig
from geo_perception.omni.check.checking import check_features, find_features
from geo_perception.omni.check.epipolar import median_error
from geo_perception.omni.check.matching import verified_matches


@pytest.fixture(scope="module")
def itbt(real_data):
    folder = real_data / "omni" / "omnimvs_itbt"
    rig = load_rig(folder / "config.yaml")
    return rig, [frame.images for frame in read_frames(rig_frames(folder, rig), rig)]


def test_refining_on_two_frames_lowers_the_error_on_the_third_on_average(itbt):
    """Not on each: the rig's frames disagree with one another by about as much as its calibration is off."""
    rig, frames = itbt
    features, errors = find_features(rig, frames), []
    for k, frame in enumerate(features):
        check, unseen = check_features(rig, features[:k] + features[k + 1 :]), verified_matches([frame])
        assert check.verdict is Verdict.FITS
        errors.append([median_error(each.rig_from_camera, unseen) for each in (rig, check.refined)])
    before, after = np.mean(errors, 0)
    assert after < before


def test_real_lenses_tell_which_opposite_cameras_are_swapped(itbt):
    rig, frames = itbt
    [finding] = check_rig(rig, [[frames[0][k] for k in (0, 3, 2, 1)]]).findings
    assert finding.message.startswith("cam2 and cam4 are swapped;")
