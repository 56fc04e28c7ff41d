"""Objects that swing and spin in front of a moving camera."""

import math
from dataclasses import dataclass, replace

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.scenes.layout import BOUND, ROTATION
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.scene import Scene
from geo_perception.scenes.stage import Dice, Stage, rotation

TRIES = 300
FARTHEST_M = 6


@dataclass(frozen=True, eq=False)
class Mover:
    row: Array  # its primitive, at the middle of its swing
    swing: FloatArray  # (3,) metres
    rate_rad_s: float
    middle_s: float  # when it passes the middle
    spin_rad_s: FloatArray  # (3,) of yaw, pitch and roll

    def centres(self, stamps: FloatArray) -> FloatArray:
        return self.row[:3] + np.sin(self.rate_rad_s * (stamps - self.middle_s))[..., None] * self.swing

    def at(self, stamp: float) -> Array:
        row = self.row.copy()
        row[:3], row[ROTATION : ROTATION + 9] = self.centres(np.array(stamp)), rotation(*self.spin_rad_s * stamp)
        return row


def with_movers(scene: Scene, movers: list[Mover], stamp: float) -> Scene:
    """They take the first rows, and so cast shadows."""
    return replace(scene, primitives=np.vstack([*(mover.at(stamp) for mover in movers), scene.primitives]))


def random_mover(scene: Scene, dice: Dice, stamps: FloatArray, poses: FloatArray, clearance_m: float) -> Mover:
    """One that crosses ahead of the body, at one of its `poses` (N, 4, 4), and keeps clear of it at all of them."""
    stage = Stage(dice, len(scene.atlas), 0)
    for attempt in range(TRIES):
        k, aside = dice.randrange(len(stamps)), 0.2 + attempt / TRIES
        ray = poses[k, :3, :3] @ rotation(dice.gauss(0, aside), dice.gauss(0, aside / 2))[:3]
        free_m = cast(scene, poses[k, :3, 3], ray[None, None], shaded=False)[1].item()
        distance = dice.uniform(0.4, 0.8) * min(free_m, FARTHEST_M)
        half = [distance * dice.log(0.04, 0.16) for _ in range(3)]
        centre = poses[k, :3, 3] + distance * ray
        stage.add(centre.tolist(), half, stage.material(0.05, 3 * max(half), light=True), dice.randrange(3), force=True)
        swing = distance * poses[k, :3, :3] @ (dice.gauss(0, 0.1), dice.uniform(0.15, 0.5), dice.gauss(0, 0.08))
        rate, spin = dice.choice((-1, 1)) * 2 * math.pi / dice.log(3, 8), [dice.gauss(0, 0.4) for _ in range(3)]
        mover = Mover(np.array(stage.rows[-1], np.float32), swing, rate, stamps[k], np.array(spin))
        if np.linalg.norm(mover.centres(stamps) - poses[:, :3, 3], axis=1).min() > mover.row[BOUND] + clearance_m:
            return mover
    raise InputError("the scene has no room for a moving object beside the path; try another seed or fewer frames")
