"""Floating objects of every shape, alone or as a whole scene."""

import math

from geo_perception.scenes.lighting import lighting
from geo_perception.scenes.stage import SOLID, Stage


def scatter(stage: Stage, count: int, far: float, floor: float = -1e9) -> None:
    """Floating objects of every shape, some of them long and thin."""
    dice = stage.dice
    for _ in range(count):
        distance, lon, up = (
            dice.log(1.2 * stage.clearance, far),
            dice.uniform(0, 2 * math.pi),
            math.sin(dice.gauss(0, 0.55)),
        )
        flat = distance * math.sqrt(1 - up * up)
        size = distance * dice.log(0.04, 0.45)
        half = [size * dice.log(0.3, 1.3) for _ in range(3)]
        if dice.chance(0.2):
            half = [distance * dice.log(0.004, 0.02)] * 2 + [distance * dice.log(0.1, 0.7)]
        cut = dice.choice((stage.ragged, stage.bars))(2 * size) if dice.chance(0.15) else SOLID
        centre = (flat * math.cos(lon), flat * math.sin(lon), max(distance * up, floor))
        stage.add(centre, half, stage.material(0.25, 2 * size), dice.randrange(3), dice.angles(), cut)


def clutter(stage: Stage) -> list[float]:
    dice = stage.dice
    far = stage.clearance * dice.log(5, 60)
    scatter(stage, dice.randint(30, 160), far)
    for k in range(6 * dice.chance(0.8)):
        centre, half = [0.0] * 3, [2 * far] * 3
        centre[k // 2], half[k // 2] = (-1) ** k * far * dice.uniform(0.5, 1.5), 0.1
        stage.add(centre, half, stage.material(0.15, far / 2))
    lamps = [tuple(far * dice.uniform(-0.4, 0.4) for _ in range(3)) for _ in range(2)]
    return lighting(dice, lamps[0], lamps[1], far, False)
