"""The rotations that fit the matches best, all cameras at once, with positions and lenses as calibrated.

Matches pin down some turns only weakly. Turning all cameras together shows only through parallax, and about the line of
a two-camera rig not at all; a turn along a narrow overlap trades against range. So a prior keeps what the matches don't
show as the calibration has it. And a pair whose rays mostly meet behind its cameras is pulled until they meet in front;
a few such rays are left alone, as repeated patterns give them too.
"""

from statistics import median_low

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from geo_perception.arrays import FloatArray
from geo_perception.omni.check.epipolar import misses
from geo_perception.omni.check.matching import Matches

MAX_FITTED = 3000
CELL = np.radians(4)  # neighbouring matches share the lens model's error, so one speaks for its cell
FULL_FRAME = 200  # cells that a frame may have at full weight, however poor the others are
ROUNDS = 6  # of reweighting
BEHIND = np.radians(0.15)  # of parallax: noise alone puts half of all distant points a little behind
FIRST_SPREAD = np.radians(3)  # of a camera's turn about each axis
LEAST_SPREAD = np.radians(0.05)
LEAST_NOISE = np.radians(0.02)
CAUCHY_MEDIANS = 3.0  # the loss's scale, in median errors


def refined_poses(
    rig_from_camera: FloatArray, matches: Matches, most: int = MAX_FITTED, in_front: bool = True
) -> FloatArray:
    """Each round narrows the loss to the errors left, and the prior to the turns found, so a rig that fits stays."""
    matches = _thinned(matches, most)
    votes = _votes(matches)
    turns, spread = np.zeros(3 * len(rig_from_camera)), FIRST_SPREAD
    pairs, pulled = (
        np.ravel_multi_index(tuple(matches.cameras.T), (len(rig_from_camera),) * 2),
        np.zeros(len(matches), bool),
    )
    for done in range(ROUNDS if len(matches) else 0):
        errors = _errors(turns, rig_from_camera, matches)
        scale = CAUCHY_MEDIANS * max(float(np.median(np.abs(errors[: len(matches)]))), LEAST_NOISE)
        if in_front and done:
            behind = errors[len(matches) :] < 0
            pulled |= 2 * np.bincount(pairs, behind)[pairs] > np.bincount(pairs)[pairs]
        weights = np.concatenate([votes, pulled * votes]) / np.hypot(scale, errors)
        given = rig_from_camera, matches, weights, spread
        fit = least_squares(_residuals, turns, args=given, method="lm", ftol=1e-3)
        turns, variances = fit.x, np.linalg.inv(fit.jac.T @ fit.jac).diagonal()
        spread = max(float(np.sqrt(np.mean(turns**2 + variances))), LEAST_SPREAD)
    return turned(rig_from_camera, turns.reshape(-1, 3))


def turned(rig_from_camera: FloatArray, turns: FloatArray) -> FloatArray:
    """Each camera turned in place by its rotation vector (N, 3), in the rig frame."""
    poses = rig_from_camera.copy()
    poses[:, :3, :3] = Rotation.from_rotvec(turns).as_matrix() @ poses[:, :3, :3]
    return poses


def turns_between(before: FloatArray, after: FloatArray) -> FloatArray:
    """The rotation vectors with which `turned` takes the first poses to the second."""
    return np.asarray(Rotation.from_matrix(after[:, :3, :3] @ before[:, :3, :3].transpose(0, 2, 1)).as_rotvec())


def turn_angles(before: FloatArray, after: FloatArray) -> FloatArray:
    """How far each camera has turned against most of the others, which a turn of all together leaves at 0."""
    turns = turns_between(before, after)
    return np.sort(np.linalg.norm(turns[:, None] - turns, axis=2), 1)[:, len(turns) // 2]


def _errors(turns: FloatArray, poses: FloatArray, matches: Matches) -> FloatArray:
    """Each match's epipolar error, then how far behind the cameras each is."""
    found = misses(turned(poses, turns.reshape(-1, 3)), matches)
    return np.concatenate([found.across, np.minimum(found.parallax + BEHIND, 0)])


def _residuals(
    turns: FloatArray, poses: FloatArray, matches: Matches, weights: FloatArray, spread: float
) -> FloatArray:
    return np.concatenate([weights * _errors(turns, poses, matches), turns / spread])


def _votes(matches: Matches) -> FloatArray:
    """Weights under which no frame outvotes the typical one: its matches all share its motion and its timing."""
    _, frames, counts = np.unique(matches.frames, return_inverse=True, return_counts=True)
    return np.sqrt(np.minimum(1, max(median_low(counts.tolist() or [0]), FULL_FRAME) / counts))[frames]


def _thinned(matches: Matches, most: int) -> Matches:
    cells = np.column_stack([matches.cameras, matches.frames, np.floor(matches.rays[:, 0] / CELL)])
    order = np.argsort(-matches.scores, kind="stable")
    rows = order[np.unique(cells[order], axis=0, return_index=True)[1]]
    return matches[rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]]
