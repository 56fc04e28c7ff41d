"""Random scenes around a rig at the origin, with z up."""

from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.scenes.clutter import clutter
from geo_perception.scenes.interiors import interior
from geo_perception.scenes.layout import HALF, ROTATION
from geo_perception.scenes.stage import Dice, Stage
from geo_perception.scenes.streets import street

KINDS = ("room", "hall", "corridor", "street", "clutter")
_SHARES = (32, 25, 10, 18, 15)


@dataclass(frozen=True, eq=False)
class Scene:
    """The arrays of `layout.py`, and the textures that they index."""

    primitives: Array
    world: Array
    atlas: Array

    def clearance_m(self, points: FloatArray) -> FloatArray:
        """From each point (..., 3) to the nearest primitive's box, so no more than to any surface; 0 inside one."""
        rows = self.primitives
        turns = rows[:, ROTATION : ROTATION + 9].reshape(-1, 3, 3)
        local = np.einsum("kij,...kj->...ki", turns, points[..., None, :] - rows[:, :3])
        gaps = np.maximum(np.abs(local) - rows[:, HALF : HALF + 3], 0)
        return np.linalg.norm(gaps, axis=-1).min(-1, initial=np.inf)


def random_scene(dice: Dice, atlas: Array, clearance_m: float, kind: str | None = None) -> Scene:
    """A scene with nothing nearer the origin than `clearance_m`."""
    if kind and kind not in KINDS:
        raise InputError(f"the kind of scene is {kind!r}; choose one of {', '.join(KINDS)}")
    stage = Stage(dice, len(atlas), clearance_m)
    kind = kind or dice.choices(KINDS, _SHARES)[0]
    if kind == "street":
        world = street(stage, clearance_m * dice.uniform(1, 1.3) + dice.uniform(0, 1.2) * dice.chance(0.6))
    elif kind == "clutter":
        world = clutter(stage)
    elif kind == "corridor":
        world = interior(stage, (dice.log(8, 40), dice.uniform(1.5, 4), dice.uniform(2.3, 3.6)))
    elif kind == "hall":
        world = interior(stage, (dice.log(8, 40), dice.log(7, 25), dice.log(2.7, 10)))
    else:
        world = interior(stage, (dice.uniform(3, 11), dice.uniform(2.6, 8), dice.uniform(2.3, 3.6)))
    return Scene(stage.primitives(), np.array(world, np.float32), atlas)
