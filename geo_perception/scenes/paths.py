"""Smooth random paths through the origin of a scene, that keep clear of its objects."""

import math
from collections.abc import Callable

import numpy as np
from scipy.interpolate import BSpline

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import pose_from_rpy
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.scene import Scene
from geo_perception.scenes.stage import Dice, rotation

MOTIONS = ("walk", "orbit", "rotation", "still")
Path = Callable[[float], FloatArray]  # seconds -> world_from_body, with x forward and z up
IsClear = Callable[[FloatArray], BoolArray]  # of points (..., 3)

KNOT_S = 0.5  # between a spline's control points
STRIDE_M = 0.3  # the most between a walk's control points, so that a fast one can still steer
CHECK_M = 0.02  # every point of a path is this near one whose clearance is checked
TURN_RAD_S = 0.6  # how fast a walker turns to face the way it goes
ROOMY_M = 4  # more free space ahead is no better
TRIES = 24


def random_path(scene: Scene, dice: Dice, motion: str, seconds: float, speed_m_s: float, clearance_m: float) -> Path:
    """Defined from just before 0 to just after `seconds`. A longer one with the same dice begins in the same way."""
    if (free_m := scene.clearance_m(np.zeros(3))) < clearance_m + CHECK_M:
        raise InputError(f"the scene leaves {free_m:.2f} m around its origin; the path needs over {clearance_m:.2f} m")

    def is_clear(points: FloatArray) -> BoolArray:
        return scene.clearance_m(points) >= clearance_m + CHECK_M

    if motion == "orbit":
        return _orbit(scene, dice, speed_m_s, is_clear)
    yaw = _open_yaw(scene, dice)
    if motion == "walk":
        state = _walk(dice, yaw, seconds, speed_m_s, is_clear)
    else:
        wander, reach = wobble(dice, 3), np.array([0.1, 0.25, 1.0]) * (motion == "rotation")

        def state(stamp: float) -> FloatArray:
            return np.append(np.zeros(3), reach * wander(stamp) + (0, 0, yaw))

    return lambda stamp: pose_from_rpy(*state(stamp).reshape(2, 3))


def wobble(dice: Dice, count: int) -> Callable[[float], FloatArray]:
    """`count` smooth signals within ±1, each the mean of three waves with periods of 3 to 12 s."""
    waves = [[(2 * math.pi / dice.log(3, 12), dice.uniform(0, 2 * math.pi)) for _ in range(3)] for _ in range(count)]
    rates, phases = np.moveaxis(np.array(waves), -1, 0)
    return lambda stamp: np.sin(rates * stamp + phases).mean(1)


def _open_yaw(scene: Scene, dice: Dice) -> float:
    """Of a few directions, the one with the most room, so that a clip seldom opens on a bare wall."""
    yaws = [dice.uniform(-math.pi, math.pi) for _ in range(3)]
    fans = np.array([[rotation(yaw + aside)[:3] for aside in (-0.4, 0, 0.4)] for yaw in yaws])
    return yaws[np.minimum(cast(scene, np.zeros(3), fans, shaded=False)[1], ROOMY_M).mean(1).argmax()]


def _walk(dice: Dice, yaw: float, seconds: float, speed_m_s: float, is_clear: IsClear) -> Callable[[float], FloatArray]:
    """Position, roll, pitch and yaw as a cubic B-spline, grown one control point at a time.

    A point is taken only if the path could also come to rest on it, so standing still is always a way out.
    """
    knot_s, sway = min(KNOT_S, STRIDE_M / speed_m_s), wobble(dice, 4)
    along = BSpline(np.arange(10), np.eye(6), 3)(np.linspace(3, 6, 3 * math.ceil(STRIDE_M / CHECK_M) + 1))
    reach = np.array([0.25, 0.08, 0.2, 0.7])  # of the height in metres, and of roll, pitch and looking aside
    heading, points = yaw, [np.append(np.zeros(3), np.add(reach * sway(0), (0, 0, 0, yaw))[1:])] * 3
    for k in range(math.ceil(seconds / knot_s) + 5):
        rise, *look = reach * sway(k * knot_s)
        position, recent = points[-1][:3], np.array(points[-3:])[:, :3]
        for attempt in range(TRIES):
            towards = heading + dice.gauss(0, 0.4 * math.sqrt(knot_s) + 0.1 * attempt)
            step = np.array([math.cos(towards), math.sin(towards), np.clip(rise - position[2], -0.3, 0.3)])
            step *= speed_m_s * knot_s / np.linalg.norm(step)
            # The first attempts look further ahead, so that the walk bends before a wall and not at it.
            ahead = position + step * np.arange(1, 5 if attempt < TRIES / 2 else 2)[:, None]
            if is_clear(ahead).all() and is_clear(along @ np.vstack([recent, *[position + step] * 3])).all():
                position, heading = position + step, towards
                break
        yaw += np.clip(math.remainder(heading - yaw, 2 * math.pi), -TURN_RAD_S * knot_s, TURN_RAD_S * knot_s)
        points.append(np.append(position, np.add(look, (0, 0, yaw))))
    # Time 0 is two knots in, where the walk is up to speed.
    return BSpline(knot_s * (np.arange(len(points) + 4) - 5), np.array(points), 3)


def _orbit(scene: Scene, dice: Dice, speed_m_s: float, is_clear: IsClear) -> Path:
    """On a level circle through the origin, facing a point on a surface; to and fro where the circle is blocked."""
    rays = np.array([rotation(dice.uniform(0, 2 * math.pi), dice.uniform(0, 0.6))[:3] for _ in range(TRIES // 2)])
    targets = rays * np.minimum(cast(scene, np.zeros(3), rays[None], shaded=False)[1][0], ROOMY_M)[:, None]

    def around(target: FloatArray, angles: FloatArray) -> FloatArray:
        flat = complex(*target[:2]) * (1 - np.exp(1j * angles))
        return np.stack([flat.real, flat.imag, np.zeros_like(flat.real)], -1)

    def clear_arc(target: FloatArray) -> tuple[float, float]:
        angles = np.linspace(0, 2 * math.pi, math.ceil(math.pi * math.hypot(*target[:2]) / CHECK_M) + 1)
        blocked = np.flatnonzero(~is_clear(around(target, angles)))
        return (angles[blocked[-1] + 1] - 2 * math.pi, angles[blocked[0] - 1]) if blocked.size else (-np.inf, np.inf)

    arcs = np.array([clear_arc(target) for target in targets])
    # A wide arc, but not around something so near that it fills the view.
    best = np.argmax(np.minimum(arcs[:, 1] - arcs[:, 0], 2 * math.pi) * np.linalg.norm(targets, axis=1).clip(0, 2) ** 2)
    (low, high), target = arcs[best], targets[best]
    rate, half = dice.choice((-1, 1)) * speed_m_s / math.hypot(*target[:2]), (high - low) / 2

    def pose(stamp: float) -> FloatArray:
        angle = rate * stamp if math.isinf(half) else low + half + half * math.sin(rate * stamp / max(half, 0.1))
        position = around(target, np.array(angle))
        x, y, z = target - position
        return pose_from_rpy(position, (0, -math.atan2(z, math.hypot(x, y)), math.atan2(y, x)))

    return pose
