"""Random materials, and a stage that collects primitives while keeping the rig's space clear."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import Array
from geo_perception.scenes.layout import BOUND, BOX, EMISSION
from geo_perception.scenes.textures import FIRST_PHOTO, GRIDS, NOISE, PATTERNS

Vector = Sequence[float]
Material = list[float]  # a primitive's columns from COLOUR to EDGE
SOLID = (0.0, 0.0, 0.0)


class Dice(random.Random):
    def log(self, low: float, high: float) -> float:
        return low * (high / low) ** self.random()

    def chance(self, p: float) -> bool:
        return self.random() < p

    def angles(self) -> Vector:
        return [self.uniform(0, 2 * math.pi) for _ in range(3)]


def rotation(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> list[float]:
    """World-to-local matrix, row by row, of a body turned by these angles."""
    cy, sy, cp, sp, cr, sr = (f(a) for a in (yaw, pitch, roll) for f in (math.cos, math.sin))
    return [cy * cp, sy * cp, -sp, cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr,
            cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr]  # fmt: skip


@dataclass
class Place:
    """A spot on the ground, with a heading, to build one object on."""

    x: float
    y: float
    z: float
    yaw: float


class Stage:
    def __init__(self, dice: Dice, textures: int, clearance: float) -> None:
        self.dice, self.textures, self.clearance = dice, textures, clearance
        self.saturation = dice.uniform(0.1, 0.7)
        self.rows: list[list[float]] = []

    def material(
        self, plain: float = 0.35, size: float = 1.0, mirror: float = 0.04, emission: float = 0.0, light: bool = False
    ) -> Material:
        """`plain` and `mirror` are chances; `size` scales the textures; `light` asks for a pale colour."""
        dice = self.dice
        grey = dice.uniform(0.35, 0.85) if light else dice.log(0.03, 0.8)
        spread = self.saturation * (0.3 if light else 1.3) * dice.random()
        warm = dice.gauss(0.3, 1) * spread
        colour = [min(grey * math.exp(warm * k + dice.gauss(0, 0.5) * spread), 1) for k in (1, 0, -1)]
        photo = self.textures > FIRST_PHOTO and dice.chance(0.55)
        texture = (
            dice.randrange(FIRST_PHOTO, self.textures)
            if photo
            else dice.choice(PATTERNS if dice.chance(0.8) else NOISE)
        )
        is_plain = dice.chance(plain)
        contrast = dice.log(0.01, 0.15) * dice.chance(0.6) if is_plain else min(dice.uniform(0.2, 1.3), 1)
        grain = dice.log(0.01, 0.12) if is_plain else dice.log(0.03, 0.6)
        reflect = [dice.log(0.04, 0.5), dice.log(0.002, 0.03)] if dice.chance(mirror) else [0, 0]
        layers = [
            texture,
            1 / (size * dice.log(0.5, 4)),
            contrast,
            dice.choice(NOISE),
            1 / (size * dice.log(0.5, 8)),
            grain,
        ]
        gloss = [dice.log(0.05, 1.5) * dice.chance(0.35), dice.log(10, 600)]
        return [*colour, *layers, dice.random(), dice.random(), *gloss, *reflect, emission, dice.uniform(0, 0.45)]

    def ragged(self, size: float) -> Vector:
        """A cut-out that leaves irregular, leaf-like patches."""
        return self.dice.choice(NOISE), 1 / (size * self.dice.log(1, 5)), self.dice.uniform(0.4, 0.56)

    def bars(self, size: float) -> Vector:
        """A cut-out that leaves slats or a lattice."""
        return self.dice.choice(GRIDS), 1 / (size * self.dice.log(0.8, 3)), 0.5

    def add(
        self,
        centre: Vector,
        half: Vector,
        material: Material,
        kind: int = BOX,
        angles: Vector = (0, 0, 0),
        cut: Vector = SOLID,
        force: bool = False,
    ) -> None:
        """Add one primitive, unless it would come nearer the rig centre than the clearance."""
        r = rotation(*angles)
        gaps = (
            abs(r[3 * k] * centre[0] + r[3 * k + 1] * centre[1] + r[3 * k + 2] * centre[2]) - half[k] for k in range(3)
        )
        if force or math.hypot(*(max(gap, 0) for gap in gaps)) > self.clearance:
            self.rows.append([*centre, math.hypot(*half), *r, *half, kind, *material, *cut])

    def part(
        self,
        at: Place,
        centre: Vector,
        half: Vector,
        material: Material,
        kind: int = BOX,
        cut: Vector = SOLID,
        pitch: float = 0,
        roll: float = 0,
    ) -> None:
        """Add a primitive given in the frame of a place."""
        c, s = math.cos(at.yaw), math.sin(at.yaw)
        x, y, z = centre
        self.add(
            (at.x + c * x - s * y, at.y + s * x + c * y, at.z + z), half, material, kind, (at.yaw, pitch, roll), cut
        )

    def primitives(self) -> Array:
        """One row each, large and bright ones first: only those cast shadows and show in reflections."""
        rows = np.array(self.rows, np.float32)
        size = rows[:, BOUND] / (np.linalg.norm(rows[:, :3], axis=1) + 1)
        return rows[np.argsort(-size * np.where(rows[:, EMISSION] > 0, 2.5, 1))]
