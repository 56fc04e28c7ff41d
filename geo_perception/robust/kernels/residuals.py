"""Errors and scores: transfer error into the second image for H, and Sampson's distance for F and E."""

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.algebra import cofactors, entries, epipole, match
from geo_perception.robust.kernels.problem import ESSENTIAL, HOMOGRAPHY, Problem, f32, kernel

FAR = 1e30


@kernel
def measure(kind: int, points: Array, metric: Array, model: Array, squares: Array) -> None:
    """Squared errors in thresholds, in the precision of the arguments.

    An error is negative where the match has the second of the two possible orientations.
    """
    m0, m1, m2, m3, m4, m5, m6, m7, m8 = entries(model)
    w0, w1, w2, w3, w4, w5 = metric[0], metric[1], metric[2], metric[3], metric[4], metric[5]
    if kind == HOMOGRAPHY:
        for i in range(len(squares)):
            x, y, z, u, v, w = match(points, i)
            a, b, c = m0 * x + m1 * y + m2 * z, m3 * x + m4 * y + m5 * z, m6 * x + m7 * y + m8 * z
            across, down = a * w - u * c, b * w - v * c
            squares[i] = (across * across + down * down) / (c * abs(c) * w3)
        return
    found = epipole(model.astype(np.float64))
    ex, ey, ez = f32(found[0]), f32(found[1]), f32(found[2])
    for i in range(len(squares)):
        x, y, z, u, v, w = match(points, i)
        a, b, c = m0 * x + m1 * y + m2 * z, m3 * x + m4 * y + m5 * z, m6 * x + m7 * y + m8 * z
        d, e, f = m0 * u + m3 * v + m6 * w, m1 * u + m4 * v + m7 * w, m2 * u + m5 * v + m8 * w
        gap = a * u + b * v + c * w
        square = gap * gap / (w0 * d * d + w1 * e * e + w2 * f * f + w3 * a * a + w4 * b * b + w5 * c * c)
        side = a * (ey * w - ez * v) + b * (ez * u - ex * w) + c * (ex * v - ey * u)
        squares[i] = square if side >= 0 else -square


@kernel
def worth(square: float) -> float:
    """1 for a perfect match, falling smoothly to 0 at the threshold."""
    rest = f32(1) - (square if square < f32(1) else f32(1))
    return rest * rest * rest


@kernel
def drop_behind(problem: Problem, model: Array, squares: Array) -> float:
    """Reject the matches that an essential matrix puts behind the cameras, and return the worth that they had.

    A point in front moves towards the epipole. Which end of the baseline that is, the majority decides.
    """
    (x, y, z), c, rays = epipole(model), cofactors(model), problem.singles
    tx, ty, tz, slack = f32(x), f32(y), f32(z), f32(2 * np.sqrt(problem.metric[3]))
    ex, ey, ez = (
        f32(2 * (x * c[0] + y * c[3] + z * c[6])),
        f32(2 * (x * c[1] + y * c[4] + z * c[7])),
        f32(2 * (x * c[2] + y * c[5] + z * c[8])),
    )
    leads, towards, away = np.empty(len(squares), np.float32), f32(0), f32(0)
    for i in range(len(squares)):
        lead = (
            tx * rays[9, i] + ty * rays[10, i] + tz * rays[11, i] - ex * rays[6, i] - ey * rays[7, i] - ez * rays[8, i]
        )
        leads[i], value = lead, worth(squares[i])
        towards += value if lead > slack else f32(0)
        away += value if lead < -slack else f32(0)
    sign = f32(1) if towards >= away else f32(-1)
    for i in range(len(squares)):
        squares[i] += f32(FAR) if sign * leads[i] < -slack else f32(0)
    return float(min(towards, away))


@kernel
def score(problem: Problem, model: Array, squares: Array, floor: float) -> float:
    """The total worth of the matches that are physically possible. Fills `squares`, with FAR for the others.

    A score that can't exceed `floor` is only bounded, and `squares` is left unfinished.
    """
    measure(problem.kind, problem.singles, problem.metric.astype(np.float32), model.astype(np.float32), squares)
    total, lean = f32(0), f32(0)
    for i in range(len(squares)):
        value = worth(abs(squares[i]))
        total += value
        lean += value if squares[i] >= f32(0) else -value
    value = float(total + abs(lean)) / 2
    if value <= floor:
        return value
    sign = f32(1) if lean >= 0 else f32(-1)
    for i in range(len(squares)):
        square = sign * squares[i]
        squares[i] = abs(square) if square >= f32(0) else f32(FAR)
    return value - drop_behind(problem, model, squares) if problem.kind == ESSENTIAL else value


@kernel
def squared_errors(problem: Problem, model: Array) -> Array:
    squares = np.empty(problem.points.shape[1], np.float32)
    score(problem, model, squares, -1.0)
    return squares


@kernel
def within(squares: Array, limit: float) -> Array:
    """The indices of the errors under `limit` thresholds."""
    chosen, count = np.empty(len(squares) + 1, np.int64), 0
    for i in range(len(squares)):
        chosen[count] = i
        count += squares[i] < limit * limit
    return chosen[:count]
