"""Random lamps, ambient light and sky."""

import math

from geo_perception.scenes.stage import Dice, Vector
from geo_perception.scenes.textures import NOISE


def tint(dice: Dice, level: float) -> list[float]:
    warm = dice.gauss(0, 0.15)
    return [level * math.exp(warm), level, level * math.exp(-warm)]


def lighting(dice: Dice, key: Vector, fill: Vector, reach: float, outdoor: bool) -> list[float]:
    """The world's columns. `reach` is the size of the lit space, in metres."""
    ambient = [
        *tint(dice, dice.log(0.2, 1)),
        dice.uniform(-0.25, 0.25),
        dice.uniform(-0.25, 0.25),
        dice.uniform(-0.2, 0.4),
    ]
    lamps = [
        *key,
        *tint(dice, dice.log(0.2, 4)),
        0 if outdoor else 1 / reach**2,
        *fill,
        *tint(dice, dice.log(0.1, 4)),
        dice.log(1, 10) / reach**2,
    ]
    soft = dice.log(0.5, 6) if outdoor else dice.log(0.01, 0.2)
    waves = [dice.gauss(0, 1.5 / reach) for _ in range(6)] + [dice.uniform(0, 0.7)]
    level, blue = dice.log(0.4, 3) * (1 if outdoor else 3), dice.random()
    sky = [
        level * (1 - 0.75 * blue),
        level * (1 - 0.5 * blue),
        level,
        dice.choice(NOISE),
        dice.log(0.05, 0.4),
        dice.uniform(0, 7) * dice.chance(0.7),
    ]
    return [*ambient, *lamps, soft, *waves, *sky]
