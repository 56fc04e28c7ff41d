"""Which camera took each set of images, and which way up: the arrangement that explains the matches best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from geo_perception.arrays import Array, BoolArray, FloatArray
from geo_perception.geometry import Camera, Rig
from geo_perception.omni.check.epipolar import MAX_TURN, median_error, misses, misses_of_rays
from geo_perception.omni.check.features import rays_at
from geo_perception.omni.check.matching import MIN_MATCHES, Matches
from geo_perception.omni.check.refinement import refined_poses, turn_angles

PAIR_SAMPLE = 100  # matches, so that a rich pair doesn't outvote the rest
BEAM = 1024
MAX_TRIED, MOST_FITTED = 8, 400
CLOSE = 0.9  # of the best support: as good as it
TOLERANCE_MEDIANS, TOLERANCES = 4.0, (np.radians(0.15), np.radians(0.6))
CONVINCING = 0.6  # of the matches of the cameras that an arrangement changes


@dataclass(frozen=True)
class Arrangement:
    sources: tuple[int, ...]  # the camera that took the images given for each camera
    flipped: tuple[bool, ...]

    @property
    def moved(self) -> list[int]:
        return [index for index, source in enumerate(self.sources) if index != source]

    @property
    def upside_down(self) -> list[int]:
        return [index for index, flipped in enumerate(self.flipped) if flipped]

    @property
    def changes(self) -> int:
        return len(self.moved) + len(self.upside_down)


@dataclass(frozen=True, eq=False)
class _Trial:
    arrangement: Arrangement
    matches: Matches
    poses: FloatArray  # refined
    calibrated_error: float
    refined_error: float

    def explains(self, tolerance: float) -> BoolArray:
        return misses(self.poses, self.matches).within(tolerance)


def better_arrangements(rig: Rig, matches: Matches) -> list[Arrangement]:
    """None, unless one is clearly better than the calibration's. Several, if the rig's symmetry leaves them equal."""
    if not len(matches):
        return []
    count = len(rig.cameras)
    rows = [np.flatnonzero(matches.between(pair)) for pair in matches.pairs]
    sample = matches[np.concatenate([row[:: -(-len(row) // PAIR_SAMPLE)] for row in rows])]
    given = _as_given(rig, sample)
    explained = given.explains(_tolerance([given]))
    if all(_share(explained, sample.of(camera)) > CLOSE for camera in range(count)):
        return []
    trials = [given]
    for candidate in _candidates(rig, sample):
        ways = (False, True) if candidate.upside_down else (False,)
        trials.append(min((_tried(rig, sample, candidate, way) for way in ways), key=lambda t: t.calibrated_error))
    tolerance = _tolerance(trials)
    rivals = [trial for trial in trials[1:] if _beats(trial, given, tolerance)]
    return _simplest(rivals, tolerance) if rivals else []


def _as_given(rig: Rig, sample: Matches) -> _Trial:
    """A turn may bring the points in front, unless the epipolar error objects: then a stereo pair may be swapped."""
    count = len(rig.cameras)
    same = Arrangement(tuple(range(count)), (False,) * count)
    free, in_front = (_tried(rig, sample, same, in_front=asked) for asked in (False, True))
    return in_front if CLOSE * in_front.refined_error <= free.refined_error else free


def _tolerance(trials: list[_Trial]) -> float:
    return float(np.clip(TOLERANCE_MEDIANS * min(trial.refined_error for trial in trials), *TOLERANCES))


def _beats(trial: _Trial, given: _Trial, tolerance: float) -> bool:
    changed = given.matches.of(*trial.arrangement.moved, *trial.arrangement.upside_down)
    now, before = trial.explains(tolerance), given.explains(tolerance)
    telling = changed.copy()  # without the pairs that neither explains, which match only on repeated patterns
    for rows in map(given.matches.between, given.matches.pairs):
        telling[rows] &= (now | before)[rows].sum() >= MIN_MATCHES
    return bool(
        now.sum() - before.sum() >= MIN_MATCHES * max(trial.arrangement.changes, 2)
        and _share(now, changed) >= CONVINCING / 2
        and _share(now, telling) >= CONVINCING
        and 2 * _share(~now, telling) <= _share(~before, telling)
    )


def _simplest(rivals: list[_Trial], tolerance: float) -> list[Arrangement]:
    """Of the best, those with the fewest changes; of these, the ones that need the least refining."""
    support = [trial.explains(tolerance).sum() for trial in rivals]
    best = [trial for trial, count in zip(rivals, support, strict=True) if count >= CLOSE * max(support)]
    simple = [trial for trial in best if trial.arrangement.changes == min(t.arrangement.changes for t in best)]
    least = min(trial.calibrated_error for trial in simple)
    return [trial.arrangement for trial in simple if trial.calibrated_error <= 2 * least]


def _candidates(rig: Rig, sample: Matches) -> Iterator[Arrangement]:
    """A beam search, by rough agreement alone. A state is 2 * source + flipped, one for each set of images."""
    count = len(rig.cameras)
    tables = {pair: _agreement(rig, sample[sample.between(pair)]) for pair in sample.pairs}
    beam, scores = np.empty((1, 0), int), np.zeros(1)
    for index in range(count):
        rows, states = np.divmod(np.arange(len(beam) * 2 * count), 2 * count)
        free = (beam[rows] // 2 != states[:, None] // 2).all(1)
        beam, scores = np.column_stack([beam[rows], states])[free], scores[rows][free]
        scores -= MIN_MATCHES / 2 * ((beam[:, index] // 2 != index) + 1.0 * (beam[:, index] % 2))
        for (first, second), table in tables.items():
            if second == index:
                scores += table[beam[:, first], beam[:, second]]
        kept = np.argsort(-scores, kind="stable")[:BEAM]
        beam, scores = beam[kept], scores[kept]
    close = beam[scores >= scores[0] - (1 - CLOSE) * len(sample) - MIN_MATCHES]
    found = [Arrangement(tuple((row // 2).tolist()), tuple((row % 2 > 0).tolist())) for row in close[: MAX_TRIED + 1]]
    yield from sorted((a for a in found if a.changes), key=lambda a: (a.changes, len(a.upside_down), a.moved))


def _agreement(rig: Rig, matches: Matches) -> Array:
    """(2N, 2N): how many of one pair's matches roughly agree with each two states."""
    rays = np.stack(
        [
            _rays(camera, matches.spots, flipped, rolled=False) @ pose[:3, :3].T
            for camera, pose in zip(rig.cameras, rig.rig_from_camera, strict=True)
            for flipped in (False, True)
        ]
    )
    centres = rig.centres.repeat(2, 0)[:, None]
    found = misses_of_rays(rays[:, None, :, 0], rays[None, :, :, 1], centres[None] - centres[:, None])
    return np.asarray(found.within(MAX_TURN).sum(2))


def _tried(rig: Rig, sample: Matches, arrangement: Arrangement, rolled: bool = False, in_front: bool = False) -> _Trial:
    rays = np.empty_like(sample.rays)
    for index, (source, flipped) in enumerate(zip(arrangement.sources, arrangement.flipped, strict=True)):
        own = sample.cameras == index
        rays[own] = _rays(rig.cameras[source], sample.spots[own], flipped, rolled)
    matches, poses = replace(sample, rays=rays), rig.rig_from_camera[list(arrangement.sources)]
    near = matches[misses(poses, matches).within(MAX_TURN)]
    if len(near) < MIN_MATCHES:
        return _Trial(arrangement, matches, poses, np.inf, np.inf)
    refined = refined_poses(poses, near, MOST_FITTED, in_front)
    if turn_angles(poses, refined).max() > MAX_TURN:
        refined = poses
    return _Trial(arrangement, matches, refined, median_error(poses, near), median_error(refined, near))


def _rays(camera: Camera, spots: FloatArray, flipped: bool, rolled: bool) -> FloatArray:
    """A camera that is `rolled` on its mount turns about its axis; a driver turns the image about its middle."""
    if flipped and rolled:
        return rays_at(camera, spots) * (-1, -1, 1)
    return rays_at(camera, 1 - spots if flipped else spots)


def _share(marked: BoolArray, among: BoolArray) -> float:
    return float(marked[among].mean()) if among.any() else 1.0
