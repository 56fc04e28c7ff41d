"""Matches between every two cameras, pooled over frames and verified by DS-SAC, all without the cameras' poses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from geo_perception.arrays import Array, BoolArray, FloatArray
from geo_perception.omni.check.features import Features
from geo_perception.robust import find_essential_from_bearings, find_several

RATIO = 0.8  # Lowe's, of the best descriptor distance to the next
SAME_PLACE = np.radians(0.3)
THRESHOLD = np.radians(0.4)  # of Sampson's distance: room for the errors that real lens models leave
POSES = 2  # sought for each pair: a repeated pattern can outvote the true one
MIN_MATCHES = 15  # for a pair of cameras to count as measured


@dataclass(frozen=True, eq=False)
class Matches:
    cameras: Array  # (N, 2) indices, the lower first
    frames: Array  # (N,)
    spots: FloatArray  # (N, 2, 2), as in Features
    rays: FloatArray  # (N, 2, 3)
    scores: FloatArray  # (N,), higher for a more distinctive match

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: Array | slice) -> "Matches":
        return Matches(*(getattr(self, item.name)[rows] for item in fields(self)))

    def between(self, pair: tuple[int, int]) -> BoolArray:
        return np.asarray((self.cameras == pair).all(1))

    def of(self, *cameras: int) -> BoolArray:
        return np.asarray(np.isin(self.cameras, cameras).any(1))

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [(int(i), int(j)) for i, j in np.unique(self.cameras, axis=0)]


def verified_matches(frames: Sequence[Sequence[Features]]) -> Matches:
    """For each pair, the matches that agree on some relative pose."""
    found = []
    for pair in combinations(range(len(frames[0])), 2):
        pool = _distinct(_joined([_match(features, pair, index) for index, features in enumerate(frames)]))
        first, second = pool.rays[:, 0], pool.rays[:, 1]
        fits = find_several(find_essential_from_bearings, first, second, THRESHOLD, pool.scores, max_models=POSES)
        verified = np.zeros(len(pool), bool)
        for fit in fits:
            verified |= fit.inliers & (fit.inliers.sum() >= MIN_MATCHES)
        found.append(pool[verified])
    return _joined(found)


def _match(features: Sequence[Features], pair: tuple[int, int], frame: int) -> Matches:
    first, second = (features[camera] for camera in pair)
    rows, columns, ratios = _nearest(first.descriptors, second.descriptors)
    return Matches(
        cameras=np.tile(pair, (len(rows), 1)),
        frames=np.full(len(rows), frame),
        spots=np.stack([first.spots[rows], second.spots[columns]], 1),
        rays=np.stack([first.rays[rows], second.rays[columns]], 1),
        scores=1 - ratios,
    )


def _nearest(first: Array, second: Array) -> tuple[Array, Array, FloatArray]:
    """Descriptors that are each other's nearest and pass the ratio test, and their ratios."""
    if min(len(first), len(second)) < 2:
        return np.empty(0, int), np.empty(0, int), np.empty(0)
    likeness, rows = first @ second.T, np.arange(len(first))
    columns = likeness.argmax(1)
    best = likeness[rows, columns]
    mutual = best >= likeness.max(0)[columns]
    likeness[rows, columns] = -1
    ratios = np.sqrt((1 - best).clip(1e-6) / (1 - likeness.max(1)).clip(1e-6))
    kept = mutual & (ratios < RATIO)
    return rows[kept], columns[kept], ratios[kept]


def _distinct(matches: Matches) -> Matches:
    """Each match once. A rig that stands still repeats its false ones too, until they look like a consensus."""
    repeats = KDTree(matches.rays.reshape(-1, 6)).query_pairs(SAME_PLACE, output_type="ndarray")[:, 1]
    return matches[np.setdiff1d(np.arange(len(matches)), repeats)]


def _joined(parts: Sequence[Matches]) -> Matches:
    return Matches(*(np.concatenate([getattr(part, item.name) for part in parts]) for item in fields(Matches)))
