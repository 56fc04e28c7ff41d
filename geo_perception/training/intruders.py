"""Things that come nearer a rig than its nearest range: hands, poles, walls, and covers on a lens."""

import math

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.scenes import Scene
from geo_perception.scenes.layout import BOX, CYLINDER, ELLIPSOID
from geo_perception.scenes.stage import Dice, Stage, rotation


def intruders(dice: Dice, around: Scene, eyes_m: FloatArray, nearest_m: float) -> Scene:
    """One to three objects, lit like the scene `around`, that hold neither a camera nor the rig's centre."""
    stage, radius = Stage(dice, len(around.atlas), 0), float(np.linalg.norm(eyes_m, axis=1).max())
    wanted = dice.choice((1, 1, 2, 3))
    while len(stage.rows) < wanted:
        yaw, pitch = dice.uniform(0, 2 * math.pi), dice.gauss(0, 0.5) if dice.chance(0.8) else dice.uniform(-1.6, 1.6)
        gap, style = dice.uniform(min(1.1 * radius, 0.8 * nearest_m), 0.95 * nearest_m), dice.random()
        if style < 0.2:  # a wall or a floor
            half, kind = [0.01, *(gap * dice.log(0.5, 8) for _ in range(2))], BOX
        elif style < 0.4:  # a pole or a leg
            width = gap * dice.log(0.05, 0.5)
            half, kind, pitch = [width, width, gap * dice.log(1, 6)], CYLINDER, dice.gauss(0, 0.15)
        elif style < 0.85:
            size = gap * dice.log(0.15, 1.0)
            half, kind = [size * dice.log(0.6, 1.5) for _ in range(3)], dice.choice((BOX, ELLIPSOID, CYLINDER))
        else:  # on a lens, or nearly
            x, y, z = dice.choice([eye for eye in eyes_m if eye.any()])
            yaw, pitch = math.atan2(y, x) + dice.gauss(0, 0.15), -math.atan2(z, math.hypot(x, y)) + dice.gauss(0, 0.15)
            gap = math.hypot(x, y, z) + radius * dice.log(0.02, 0.3)
            half, kind = [0.01 * radius, *(radius * dice.log(0.15, 1.2) for _ in range(2))], BOX
        angles = (yaw, pitch, dice.gauss(0, 0.2))
        local_from_world = np.reshape(rotation(*angles), (3, 3))
        centre = local_from_world[0] * (gap + half[0])
        inside = np.abs((np.vstack([eyes_m, np.zeros(3)]) - centre) @ local_from_world.T) < np.add(half, 0.002)
        if not inside.all(1).any():
            stage.add(centre, half, stage.material(0.35, gap * dice.log(0.3, 2)), kind, angles, force=True)
    return Scene(stage.primitives(), around.world, around.atlas)
