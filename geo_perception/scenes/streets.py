"""Streets: a road between buildings, with cars, trees and people."""

import math

from geo_perception.scenes import props
from geo_perception.scenes.clutter import scatter
from geo_perception.scenes.layout import BOX, CYLINDER
from geo_perception.scenes.lighting import lighting
from geo_perception.scenes.stage import Place, Stage


def street(stage: Stage, height: float) -> list[float]:
    dice = stage.dice
    stage.add((0, 0, -height - 0.5), (300, 300, 0.5), stage.material(0.2, 2.5, 0.1), force=True)
    marking = stage.material(0.8, light=True)
    for _ in range(dice.randrange(6)):
        stage.add(
            (dice.gauss(0, 8), dice.gauss(0, 4), -height),
            (dice.log(1, 40), dice.log(0.05, 0.3), 0.004),
            marking,
            force=True,
        )
    density = dice.choice((0.2, 0.7, 0.9, 1))
    for side in (-1, 1):
        kerb, pavement = dice.log(1.5, 14), dice.log(1.5, 10)
        stage.add(
            (0, side * (kerb + 40), -height), (150, 40, dice.uniform(0.01, 0.15)), stage.material(0.1, 2), force=True
        )
        x = -dice.uniform(50, 90)
        while x < 80:
            half = (dice.uniform(3, 12), dice.uniform(4, 12), dice.log(1.5, 20))
            centre = (x + half[0], side * (kerb + pavement + half[1] + dice.log(0.2, 8)), half[2] - height)
            if dice.chance(density):
                stage.add(centre, half, stage.material(0.12, 6, 0.15), BOX if dice.chance(0.92) else CYLINDER)
                for k in range(dice.randint(1, 3) * dice.chance(0.4)):
                    stage.add(
                        (*centre[:2], 3.0 * (k + 1) - height),
                        (half[0] + 0.4, half[1] + dice.uniform(0.2, 1), 0.2),
                        stage.material(0.6, 3),
                    )
            x += 2 * half[0] + dice.log(0.1, 12)
    for _ in range(dice.randint(0, 16)):
        distance, lon, z = dice.log(30, 150), dice.uniform(0, 6.3), dice.log(3, 30)
        stage.add(
            (distance * math.cos(lon), distance * math.sin(lon), z - height),
            (dice.uniform(5, 15), dice.uniform(5, 15), z),
            stage.material(0.1, 8),
        )
    for _ in range(dice.randint(5, 42)):
        distance, lon = stage.clearance + dice.log(1, 40), dice.uniform(0, 6.3)
        dice.choice(props.OUTDOOR)(
            stage,
            Place(
                distance * math.cos(lon),
                0.7 * distance * math.sin(lon),
                -height,
                dice.uniform(0, 6.3) * dice.chance(0.4),
            ),
        )
    scatter(stage, dice.randint(3, 20) * dice.chance(0.2), 30, -height)
    return lighting(
        dice,
        (dice.gauss(0, 300), dice.gauss(0, 300), dice.uniform(150, 500)),
        (dice.gauss(0, 10), dice.gauss(0, 10), 5),
        20,
        True,
    )
