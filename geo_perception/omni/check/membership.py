"""Which cameras the matches bear out, which they contradict, and which they say too little about."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.geometry import Rig
from geo_perception.omni.check.epipolar import MAX_TURN, misses
from geo_perception.omni.check.features import Features
from geo_perception.omni.check.matching import MIN_MATCHES, Matches
from geo_perception.omni.check.refinement import refined_poses, turn_angles, turns_between

ENOUGH = 2 * MIN_MATCHES  # to bear a camera out
PLENTY = 100  # to accuse one
MAX_ERROR = np.radians(0.5)  # half of a camera's matches must be within it once refined; real rigs' are within 0.25°
PATTERNS = 0.05  # of the features that cameras share: repeated patterns may give this many matches
AS_TEXTURED = 0.25  # of the other cameras' bold features; a blurred camera keeps about a tenth
FAR_TOO_FEW = 0.1  # of the matches that a camera's features promise


@dataclass(frozen=True, eq=False)
class Membership:
    matches: Matches  # those that fit, between the cameras borne out
    poses: FloatArray  # refined on them
    contradicting: list[int]  # they match the others, but not as the calibration says
    unrelated: list[int]  # they have texture where the others match, and match nothing
    unchecked: list[int]


def sort_cameras(rig: Rig, frames: Sequence[Sequence[Features]], verified: Matches) -> Membership:
    cameras, (features, bold) = range(len(rig.cameras)), _features_in_overlaps(rig, frames)
    shared = np.minimum(features, features.T)  # the most matches that two cameras could have
    overlapping = verified[shared[tuple(verified.cameras.T)] >= MIN_MATCHES]  # elsewhere, only patterns repeat
    matches, poses, dropped = _without_misfits(rig, overlapping)
    counts = _counts(matches, len(cameras))
    sound = counts.sum(1) > 0
    rate = np.median(counts[counts > 0] / shared[counts > 0]) if len(matches) else 0.0
    promised = rate * shared[:, sound].sum(1)
    textured = bold[:, sound].sum(1) >= np.maximum(PLENTY, AS_TEXTURED * bold[sound].sum(0))

    contradicting = [k for k, count in sorted(dropped.items()) if count >= max(PLENTY, PATTERNS * shared[k].sum())]
    rest = [k for k in cameras if not sound[k] and k not in contradicting]
    unrelated = [
        k
        for k in rest
        if textured[k] and promised[k] >= PLENTY and dropped.get(k, 0) < ENOUGH + FAR_TOO_FEW * promised[k]
    ]
    return Membership(matches, poses, contradicting, unrelated, [k for k in rest if k not in unrelated])


def _without_misfits(rig: Rig, matches: Matches) -> tuple[Matches, FloatArray, dict[int, int]]:
    """Drop the worst camera, and note how many matches it had, until the rest fit: one spoils its neighbours too."""
    dropped: dict[int, int] = {}
    while True:
        near = misses(rig.rig_from_camera, matches).within(MAX_TURN)
        near &= _counts(matches[near], len(rig.cameras))[tuple(matches.cameras.T)] >= MIN_MATCHES
        poses = refined_poses(rig.rig_from_camera, matches[near])
        fitting = near & misses(poses, matches).within(MAX_ERROR)
        present = np.unique(matches.cameras)
        shares = np.array([fitting[matches.of(k)].sum() / max(matches.of(k).sum(), 2 * ENOUGH) for k in present])
        if len(present):
            shares[turn_angles(rig.rig_from_camera[present], poses[present]) > MAX_TURN] = 0
        if shares.min(initial=1) < 0.5:
            worst = present[shares == shares.min()]  # of a lone pair, both
        elif np.linalg.norm(turns_between(rig.rig_from_camera, poses), axis=1).max() > MAX_TURN:
            worst = present  # they fit only turned all together, so the positions or lenses are wrong
        else:
            return matches[near], poses, dropped
        dropped |= {int(k): int(matches.of(k).sum()) for k in worst}
        matches = matches[~matches.of(*worst)]


def _counts(matches: Matches, cameras: int) -> Array:
    """(N, N), symmetric."""
    counts = np.zeros((cameras, cameras), int)
    np.add.at(counts, tuple(matches.cameras.T), 1)
    return counts + counts.T


def _features_in_overlaps(rig: Rig, frames: Sequence[Sequence[Features]]) -> tuple[Array, Array]:
    """(N, N): how many of a row's camera's features lie in directions that a column's sees; all, and the bold."""
    every, bold = np.zeros((2, len(rig.cameras), len(rig.cameras)), int)
    for own, other in permutations(range(len(rig.cameras)), 2):
        own_from_other = rig.rig_from_camera[own, :3, :3].T @ rig.rig_from_camera[other, :3, :3]
        for frame in frames:
            seen = np.isfinite(rig.cameras[other].project(frame[own].rays @ own_from_other)[:, 0])
            every[own, other] += seen.sum()
            bold[own, other] += frame[own].bold[seen].sum()
    return every, bold
