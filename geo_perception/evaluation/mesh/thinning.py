"""Evening out a cloud's density, so that a crowded part does not outvote the rest."""

import numpy as np

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.evaluation.mesh.tree import drop_neighbours


def spaced(cloud: Surface, spacing: float) -> BoolArray:
    """DTU's way: which points stay when each, in random order, removes those within `spacing` of it."""
    kept = np.ones(len(cloud.mesh.vertices), bool)
    drop_neighbours(cloud.tree, np.random.default_rng(0).permutation(len(kept)), spacing, kept)
    return kept


def voxel_means(points: FloatArray, voxel: float) -> FloatArray:
    """Tanks and Temples' way: the mean of each cube, on a grid whose first cube is centred on the lowest corner."""
    origin = points.min(0)
    offsets = points - origin
    cells = np.floor(offsets / voxel + 0.5)
    counts = cells.max(0) + 1
    if np.log2(counts).sum() < 52:  # one exact key sorts several times faster than three
        order = np.argsort(cells @ (1, counts[0], counts[0] * counts[1]))
    else:
        order = np.lexsort(cells.T)
    starts = np.flatnonzero(np.append(True, np.diff(cells.take(order, 0), axis=0).any(1)))
    return origin + np.add.reduceat(offsets.take(order, 0), starts) / np.diff(starts, append=len(points))[:, None]
