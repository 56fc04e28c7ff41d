"""Rooms, halls and corridors, with their fittings and furniture."""

import math
from dataclasses import dataclass

from geo_perception.scenes import props
from geo_perception.scenes.clutter import scatter
from geo_perception.scenes.layout import BOX, CYLINDER
from geo_perception.scenes.lighting import lighting
from geo_perception.scenes.stage import SOLID, Dice, Place, Stage, Vector


@dataclass(frozen=True)
class Room:
    x: float  # of the centre
    y: float
    floor: float
    length: float
    width: float
    height: float

    @property
    def scale(self) -> float:
        """1 for a living room, more for a hall."""
        return max(1, math.sqrt(self.length * self.width) / 8)

    def spot(self, dice: Dice, near: float = 0.0) -> tuple[float, float]:
        """A point on the floor; `near` is the chance that it is drawn towards the rig."""
        k = dice.log(0.15, 1) if dice.chance(near) else 1
        return k * (self.x + dice.uniform(-0.48, 0.48) * self.length), k * (
            self.y + dice.uniform(-0.48, 0.48) * self.width
        )


def dress_wall(stage: Stage, at: Place, length: float, height: float) -> None:
    """Doors, windows, pictures, pillars, ledges and cupboards on a wall; `at` faces into the room."""
    dice = stage.dice
    if dice.chance(0.5):
        z = dice.log(0.04, 0.55)
        stage.part(at, (0, 0, z), (0.015, length / 2, z), stage.material(0.6))
    if dice.chance(0.35):
        stage.part(
            at,
            (0, 0, height * dice.uniform(0.6, 1)),
            (dice.log(0.1, 0.6) * height / 3, length / 2, dice.log(0.08, 0.25) * height / 3),
            stage.material(0.7, light=True),
        )
    for _ in range(dice.randint(0, min(int(length * 0.8) + 1, 9))):
        y, style = dice.uniform(-0.5, 0.5) * length, dice.random()
        if style < 0.2:
            stage.part(at, (0, y, 1.03), (0.03, dice.uniform(0.4, 0.9), 1.03), stage.material(0.6, mirror=0.2))
        elif style < 0.38:
            half, z = (0.02, dice.log(0.15, 0.6) * height, dice.uniform(0.15, 0.35) * height), 0.55 * height
            stage.part(at, (0, y, z), half, stage.material(0.3, 2, 0, dice.log(1, 15), True))
            stage.part(at, (0.06, y, z), half, stage.material(0.9), cut=stage.bars(2))
        elif style < 0.7:
            half = (dice.log(0.005, 0.08), dice.log(0.08, 0.9), dice.log(0.08, 0.6))
            stage.part(at, (0, y, dice.uniform(0.3, 0.75) * height), half, stage.material(0.15, 0.6, 0.1))
        elif style < 0.82:
            stage.part(
                at,
                (0, y, height / 2),
                (dice.log(0.1, 1.2), dice.log(0.1, 1.0), height / 2),
                stage.material(0.6, light=dice.chance(0.7)),
            )
        else:
            z = dice.log(0.3, 1.1)
            stage.part(
                at,
                (0, y, z + 1.2 * dice.chance(0.2)),
                (dice.uniform(0.25, 0.7), dice.log(0.3, 1.3), z),
                stage.material(0.3),
            )


def enclose(stage: Stage, room: Room, paint: list[float]) -> None:
    """Floor, ceiling and four dressed walls."""
    dice, slab = stage.dice, (room.length / 2 + 0.1, room.width / 2 + 0.1, 0.05)
    stage.add((room.x, room.y, room.floor - 0.05), slab, stage.material(0.25, 1.3, 0.5), force=True)
    ceiling = stage.material(0.7, room.scale, 0, light=True)
    stage.add((room.x, room.y, room.floor + room.height + 0.05), slab, ceiling, force=True)
    for k in range(4):
        depth, length = (room.length, room.width) if k % 2 == 0 else (room.width, room.length)
        yaw = k * math.pi / 2
        at = Place(room.x - math.cos(yaw) * depth / 2, room.y - math.sin(yaw) * depth / 2, room.floor, yaw)
        wall = paint if dice.chance(0.65) else stage.material(0.3, room.scale)
        cut = stage.bars(4) if dice.chance(0.04) else SOLID
        stage.part(at, (-0.03, 0, room.height / 2), (0.03, length / 2 + 0.1, room.height / 2 + 0.1), wall, cut=cut)
        dress_wall(stage, at, length, room.height)


def dress_ceiling(stage: Stage, room: Room, paint: list[float]) -> None:
    """A grid of lamps, and beams."""
    dice, top = stage.dice, room.floor + room.height
    lamp = stage.material(0.9, emission=dice.log(2, 40) * dice.chance(0.8), light=True)
    kind, half = dice.choice((BOX, CYLINDER)), (dice.log(0.06, 0.6), dice.log(0.06, 0.3), dice.log(0.01, 0.08))
    nx, ny = (min(max(int(side / dice.uniform(1.5, 4)), 1), 6) for side in (room.length, room.width))
    for i in range(nx * ny * dice.chance(0.8)):
        along, across = (i % nx + 0.5) / nx - 0.5, (i // nx + 0.5) / ny - 0.5
        stage.add((room.x + room.length * along, room.y + room.width * across, top), half, lamp, kind)
    for _ in range(dice.randint(1, 4) * dice.chance(0.35)):
        beam = (dice.log(0.05, 0.8), room.width / 2, dice.log(0.04, 0.15) * room.height)
        stage.add((room.spot(dice)[0], room.y, top), beam, paint)


def divide(stage: Stage, room: Room, paint: list[float]) -> None:
    """Columns and partitions."""
    dice, middle = stage.dice, room.floor + room.height / 2
    column, r = stage.material(0.5, mirror=0.1), dice.log(0.08, 0.35) * room.scale**0.5
    kind = dice.choice((BOX, CYLINDER))
    for _ in range(dice.randint(1, int(3 * room.scale)) * dice.chance(0.2 * room.scale)):
        stage.add((*room.spot(dice, 0.3), middle), (r, r, room.height / 2), column, kind)
    for _ in range(dice.randint(1, 3) * dice.chance(0.5)):
        yaw = dice.randrange(2) * math.pi / 2 if dice.chance(0.8) else dice.uniform(0, 3.1)
        thickness, cut = (0.02, stage.bars(1.5)) if dice.chance(0.2) else (dice.log(0.04, 1.5), SOLID)
        half = (thickness, dice.uniform(0.08, 0.3) * min(room.length, room.width) + 0.3, room.height / 2)
        wall = paint if dice.chance(0.5) else stage.material()
        stage.add((*room.spot(dice), middle), half, wall, angles=(yaw, 0, 0), cut=cut)


def interior(stage: Stage, size: Vector) -> list[float]:
    """Build a room of about this length, width and height around the rig, and return its lighting."""
    dice, gap = stage.dice, stage.clearance * 1.05
    length, width, height = (max(side, 2.2 * gap) for side in size)
    x, y = (dice.uniform(-1, 1) * (side / 2 - gap) for side in (length, width))
    room = Room(x, y, -dice.uniform(gap, max(gap, min(height - gap, 1.9))), length, width, height)
    paint = stage.material(0.75, room.scale, light=True)
    for fit in (enclose, dress_ceiling, divide):
        fit(stage, room, paint)
    for _ in range(dice.randint(3, min(int(length * width / 1.5) + 5, 42))):
        yaw = dice.randrange(4) * math.pi / 2 if dice.chance(0.6) else dice.uniform(0, 6.3)
        dice.choice(props.INDOOR)(stage, Place(*room.spot(dice, 0.5), room.floor, yaw))
    scatter(stage, dice.randint(3, 35) * dice.chance(0.4), max(length, width) / 2, room.floor)
    key, fill = ((*room.spot(dice), room.floor + height * dice.uniform(0.65, 0.88)) for _ in range(2))
    return lighting(dice, key, fill, dice.uniform(2, 5) * room.scale, False)
