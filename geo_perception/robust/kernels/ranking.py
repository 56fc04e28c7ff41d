"""One order for the matches, whatever order they came in, with the most promising first."""

import math

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import kernel
from geo_perception.robust.kernels.sampling import scramble

MAX_COORDINATE = 1e12  # a row beyond this is a placeholder, like one with NaN
CROWD, CUTS = 9, 8  # points in a cell, and shifted cuts into cells: about the ten nearest neighbours
HALF_COHERENT = 3.0  # shared neighbours that earn half the credit for coherence
SCORE_CREDIT = 0.5  # for the best score, against 1 for perfect coherence


@kernel
def fingerprints(columns: Array, scores: Array) -> Array:
    """A hash of each match; -1 for one that is not finite."""
    bits, keys = columns.view(np.int64), scores.view(np.int64).copy()
    for i in range(len(keys)):
        finite = True
        for k in range(6):
            keys[i] = keys[i] * 0x2545F4914F6CDD1D + (bits[k, i] ^ bits[k, i] >> 29)
            finite &= abs(columns[k, i]) < MAX_COORDINATE
        keys[i] = scramble(keys[i]) if finite else -1
    return keys


@kernel
def flatten(columns: Array, scores: Array, rows: Array, bearings: bool) -> Array:
    """Two coordinates in each image and the score, (5, n). Bearings are laid out as by an equidistant fisheye."""
    flat = np.empty((5, len(rows)))
    for n, i in enumerate(rows):
        for side in range(2):
            x, y, z = columns[3 * side, i], columns[3 * side + 1, i], columns[3 * side + 2, i]
            stretch = math.atan2(math.hypot(x, y), z) / max(math.hypot(x, y), 1e-12) if bearings else 1.0
            flat[2 * side, n], flat[2 * side + 1, n] = stretch * x, stretch * y
        flat[4, n] = -np.inf if math.isnan(scores[i]) else scores[i]
    return flat


@kernel
def places(x: Array, y: Array, cell: float) -> Array:
    """For each point, the index of the first one in the same small cell."""
    size = 4
    while size < 3 * len(x):
        size *= 2
    keys, owners, first = np.empty(size, np.int64), np.full(size, -1), np.empty(len(x), np.int64)
    for i in range(len(x)):
        key = scramble(scramble(math.floor(x[i] / cell)) ^ math.floor(y[i] / cell))
        slot = key & (size - 1)
        while owners[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) & (size - 1)
        if owners[slot] < 0:
            keys[slot], owners[slot] = key, i
        first[i] = owners[slot]
    return first


@kernel
def cells(by_x: Array, by_y: Array, crowd: int, shift_x: float, shift_y: float) -> tuple[Array, int]:
    """Cut an image into strips, and those into cells of `crowd` points. Gives each point's cell, and their number."""
    count = len(by_x)
    across = max(math.sqrt(count / crowd), 1.0)
    strips, cell = int(across) + 2, np.empty(count, np.int64)
    for rank in range(count):
        cell[by_x[rank]] = int(rank * (across / count) + shift_x)
    filled = np.full(strips, shift_y)
    for i in by_y:
        strip = cell[i]
        cell[i] = strip * (strips + 1) + int(filled[strip])
        filled[strip] += 1 / crowd
    return cell, strips * (strips + 1)


@kernel
def coherence(orders: Array, weights: Array, crowd: int, cuts: int) -> Array:
    """How many matches are each one's neighbours in both images, over several shifted cuts into cells."""
    count = len(weights)
    total, following = np.zeros(count), np.empty(count, np.int64)
    for cut in range(cuts):
        first, number = cells(orders[0], orders[1], crowd, cut * 0.7549 % 1, cut * 0.5698 % 1)
        second = cells(orders[2], orders[3], crowd, cut * 0.7549 % 1, cut * 0.5698 % 1)[0]
        heads, tally = np.full(number, -1), np.zeros(number)
        for i in range(count):
            following[i], heads[first[i]] = heads[first[i]], i
        members = np.empty(crowd + 2, np.int64)
        for head in heads:
            size = 0
            while head >= 0:
                members[size], size = head, size + 1
                tally[second[head]] += weights[head]
                head = following[head]
            for k in range(size):
                total[members[k]] += tally[second[members[k]]] - weights[members[k]]
            for k in range(size):
                tally[second[members[k]]] = 0.0
    for i in range(count):
        total[i] /= cuts
    return total


@kernel
def shared_points(flat: Array, threshold: float) -> tuple[Array, Array]:
    """For each match, the first one with the same point in the first image, and in the second."""
    cell = min(threshold / 2, (flat[:2].max() - flat[:2].min()) / 1000 + 1e-9 * threshold)
    return places(flat[0], flat[1], cell), places(flat[2], flat[3], cell)


@kernel
def doubts(scores: Array, orders: Array, sources: Array, targets: Array) -> Array:
    """Low for a match whose neighbours agree with it and whose score is high. No two are equal."""
    count, from_source, to_target = len(scores), np.bincount(sources), np.bincount(targets)
    shared = coherence(orders, 1 / (from_source[sources] * to_target[targets]), CROWD, CUTS)
    doubt, worse = np.empty(count), 0
    for rank, i in enumerate(orders[4]):
        worse = rank if scores[i] > scores[orders[4, worse]] else worse
        doubt[i] = 1e-13 * i - shared[i] / (shared[i] + HALF_COHERENT) - SCORE_CREDIT * (worse / count) ** 2
    return doubt


@kernel
def one_each(order: Array, targets: Array, sources: Array) -> Array:
    """The matches in `order`, without those whose point in either image an earlier one has taken."""
    taken, kept, count = np.zeros((2, len(targets)), np.bool_), np.empty(len(order), np.int64), 0
    for i in order:
        if not (taken[0, targets[i]] or taken[1, sources[i]]):
            taken[0, targets[i]] = taken[1, sources[i]] = True
            kept[count], count = i, count + 1
    return kept[:count]
