"""Furniture, people, plants and street objects, each made of a few primitives."""

from geo_perception.scenes.layout import BOX, CYLINDER, ELLIPSOID
from geo_perception.scenes.stage import SOLID, Place, Stage


def table(stage: Stage, at: Place) -> None:
    dice, top, legs = stage.dice, stage.material(0.5, mirror=0.2), stage.material(0.8)
    x, y, z, r = dice.uniform(0.3, 1.1), dice.uniform(0.25, 0.6), dice.uniform(0.4, 1.0), dice.log(0.012, 0.05)
    stage.part(at, (0, 0, z), (x, y, dice.log(0.015, 0.12)), top, CYLINDER if dice.chance(0.2) else BOX)
    for i, j in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        stage.part(at, (0.8 * x * i, 0.8 * y * j, z / 2), (r, r, z / 2), legs)
    for _ in range(dice.randrange(4)):
        half = (dice.log(0.02, 0.3), dice.log(0.02, 0.2), dice.log(0.03, 0.25))
        stage.part(
            at,
            (dice.uniform(-x, x) * 0.7, dice.uniform(-y, y) * 0.7, z + half[2]),
            half,
            stage.material(size=0.3),
            dice.randrange(3),
        )


def seat(stage: Stage, at: Place) -> None:
    dice, cloth = stage.dice, stage.material(0.5, 0.5)
    sofa = dice.chance(0.4)
    x, y = (0.42, dice.uniform(0.4, 1.2)) if sofa else (0.22, 0.23)
    stage.part(at, (0, 0, 0.24 if sofa else 0.45), (x, y, 0.22 if sofa else 0.03), cloth)
    stage.part(
        at, (-x, 0, 0.7), (0.1 if sofa else 0.02, y, dice.uniform(0.15, 0.3)), cloth, pitch=-dice.uniform(0, 0.25)
    )
    for j in (-1, 1):
        if sofa:
            stage.part(at, (0, j * y, 0.35), (x, 0.1, 0.3), cloth)
        else:
            for i in (-1, 1):
                stage.part(at, (i * x, j * y, 0.22), (0.015, 0.015, 0.22), cloth)


def cabinet(stage: Stage, at: Place) -> None:
    dice = stage.dice
    half = (dice.log(0.15, 0.7), dice.log(0.2, 1.3), dice.log(0.2, 1.1))
    stage.part(
        at,
        (0, 0, half[2]),
        half,
        stage.material(mirror=0.1),
        BOX if dice.chance(0.85) else CYLINDER,
        stage.bars(1) if dice.chance(0.1) else SOLID,
    )


def person(stage: Stage, at: Place) -> None:
    dice, shirt, trousers = stage.dice, stage.material(0.6, 0.5, 0), stage.material(0.7, 0.5, 0)
    k = dice.uniform(0.75, 1.08)
    stage.part(at, (0, 0, 1.17 * k), (0.15, 0.23, 0.4 * k), shirt, ELLIPSOID)
    stage.part(at, (0, 0, 1.64 * k), (0.1, 0.09, 0.125), stage.material(0.5, 0.3, 0), ELLIPSOID)
    for j in (-1, 1):
        stage.part(at, (0, 0.1 * j, 0.47 * k), (0.08, 0.08, 0.47 * k), trousers, CYLINDER, pitch=dice.gauss(0, 0.15))
        stage.part(
            at,
            (0, 0.25 * j, 1.12 * k),
            (0.055, 0.055, 0.36 * k),
            shirt,
            ELLIPSOID,
            pitch=dice.gauss(0, 0.4),
            roll=0.15 * j,
        )


def plant(stage: Stage, at: Place, k: float = 1.0) -> None:
    dice, leaves = stage.dice, stage.material(0.05, 0.5 * k, 0)
    z = k * dice.uniform(0.4, 1.3)
    stage.part(at, (0, 0, z / 2), (0.04 * k, 0.04 * k, z / 2), stage.material(0.2), CYLINDER)
    for _ in range(dice.randint(1, 4)):
        half = [k * dice.uniform(0.2, 0.55) for _ in range(3)]
        centre = (k * dice.gauss(0, 0.15), k * dice.gauss(0, 0.15), z + k * dice.uniform(0, 0.5))
        stage.part(at, centre, half, leaves, ELLIPSOID, stage.ragged(k * 0.7))


def tree(stage: Stage, at: Place) -> None:
    plant(stage, at, stage.dice.uniform(2, 6))


def pole(stage: Stage, at: Place, k: float = 1.0) -> None:
    dice, metal = stage.dice, stage.material(0.8)
    r, z = dice.log(0.012, 0.06) * k**0.7, dice.uniform(0.5, 1.1) * k
    stage.part(at, (0, 0, z), (r, r, z), metal, CYLINDER)
    if dice.chance(0.7):
        half = (dice.log(0.04, 0.3) * k**0.7, dice.log(0.03, 0.2), dice.log(0.03, 0.3))
        stage.part(at, (half[0] * dice.random(), 0, 2 * z), half, stage.material(size=0.5), dice.randrange(3))


def lamp_post(stage: Stage, at: Place) -> None:
    pole(stage, at, stage.dice.uniform(1.5, 4))


def fence(stage: Stage, at: Place) -> None:
    dice = stage.dice
    z = dice.log(0.4, 1.8)
    stage.part(
        at,
        (0, 0, z),
        (dice.log(0.005, 0.03), dice.log(0.6, 4), z),
        stage.material(0.7),
        cut=stage.bars(1) if dice.chance(0.7) else SOLID,
    )


def car(stage: Stage, at: Place) -> None:
    dice, paint, dark = stage.dice, stage.material(0.8, mirror=0.7), stage.material(0.7, mirror=0.5)
    x, z = dice.uniform(1.8, 2.8), dice.log(0.3, 0.6)
    stage.part(at, (0, 0, 0.25 + z), (x, 0.88, z), paint)
    stage.part(at, (-0.2, 0, 0.25 + 2 * z), (0.65 * x, 0.82, 0.6), dark, dice.randrange(2))
    for i in (-1, 1):
        stage.part(at, (0.6 * x * i, 0, 0.33), (0.33, 0.33, 0.92), dark, CYLINDER, roll=1.5708)


INDOOR = (table, table, seat, seat, cabinet, cabinet, person, plant, pole, fence)
OUTDOOR = (tree, tree, car, car, lamp_post, lamp_post, person, fence, cabinet, plant)
