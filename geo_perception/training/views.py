"""Views of a rig with their true inverse range, as the network takes them, and random variations of them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from geo_perception.arrays import Array
from geo_perception.geometry import ErpGrid
from geo_perception.omni.estimator import NEAREST_RADII
from geo_perception.omni.network.sphere import widen
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.scene import random_scene
from geo_perception.scenes.stage import Dice, rotation
from geo_perception.training.faults import develop
from geo_perception.training.intruders import intruders
from geo_perception.training.rigs import random_rig

UNITS_M = (0.25, 1.5)  # from a hand-held rig's nearest range to a van's
DEAD_CAMERA_CHANCE = 0.1
BODY_INVERSE = 2.0


class Shot(NamedTuple):
    """The light that reaches a rig, before any camera's faults."""

    light: Tensor  # (N, 3, H, W), linear
    masks: Tensor  # (N, 1, H, W), bool
    off_axis: Tensor  # (N, 1, H, W), 1 at 110° from the lens's axis
    offsets: Tensor  # (N, 3)
    inverse: Tensor  # (1, H, W)


class Example(NamedTuple):
    """The network's input and its truth. A batch has one more axis in front."""

    images: Tensor  # (N, 3, H, W + margins) in 0..1
    masks: Tensor  # (N, 1, H, W + margins)
    offsets: Tensor  # (N, 3)
    inverse: Tensor  # (1, H, W), above 1 where something is nearer than the unit, NaN where there is no truth


def render_shot(dice: Dice, atlas: Array, slots: int, grid: ErpGrid, unit_m: float, intruded: bool = False) -> Shot:
    """A random rig of up to `slots` cameras in a random scene."""
    rig = random_rig(dice, slots, grid)
    scene = random_scene(dice, atlas, unit_m * dice.choice((1, 1, 1.5)))
    eyes = unit_m * rig.offsets @ rig.world_from_rig.T
    if intruded:
        scene = replace(
            scene, primitives=np.vstack([scene.primitives, intruders(dice, scene, eyes, unit_m).primitives])
        )
    light = np.stack([cast(scene, eye, rays)[0] for eye, rays in zip(eyes, rig.rays, strict=True)])
    range_m = cast(scene, np.zeros(3), grid.rays @ rig.world_from_rig.T, shaded=False)[1]
    return Shot(
        torch.from_numpy(light).permute(0, 3, 1, 2).half().contiguous(),
        torch.from_numpy(rig.masks[:, None]),
        torch.from_numpy(rig.off_axis[:, None] / math.radians(110)).half(),
        torch.from_numpy(rig.offsets).float(),
        torch.from_numpy(unit_m / range_m)[None],
    )


def with_body(dice: Dice, shot: Shot) -> Shot:
    """The shot with an unmasked mount below the rig, of which each camera sees another part. It counts as too close."""
    cameras, _, height, width = shot.light.shape

    def waves(columns: int) -> Tensor:
        coarse = torch.tensor([dice.gauss(0, 1) for _ in range(cameras * 8 * columns)]).view(cameras, 1, 8, columns)
        return F.interpolate(coarse, (height, width), mode="bicubic")

    from_below = torch.linspace(180, 0, height)[:, None]  # degrees
    body = from_below < dice.uniform(10, 35) + dice.uniform(1, 6) * waves(10)
    usual = shot.light.float().sqrt().sum().div(3 * shot.masks.sum()).square()
    paint = usual * dice.log(0.03, 1) * (dice.uniform(0.05, 0.5) * waves(dice.choice((8, 24, 64)))).exp()
    hidden = ((shot.masks & ~body).sum(0) < 2) & (shot.masks & body).any(0)
    light = torch.where(body & shot.masks, paint.half(), shot.light)
    return shot._replace(light=light, inverse=torch.where(hidden, BODY_INVERSE, shot.inverse))


def vary(dice: Dice, shot: Shot) -> Shot:
    """As good as another shot, for far less time: turned about z, mirrored, recoloured and in another unit."""
    width, mirrored = shot.inverse.shape[-1], dice.chance(0.5)
    columns = dice.randrange(width)
    light, masks, off_axis, inverse = (
        (x.flip(-1) if mirrored else x).roll(columns, -1) for x in (shot.light, shot.masks, shot.off_axis, shot.inverse)
    )
    turn = torch.tensor(rotation(2 * math.pi * columns / width)).view(3, 3)
    offsets = (shot.offsets * torch.tensor([1, -1 if mirrored else 1, 1])) @ turn.T
    scale = max(dice.log(0.9, 1.1), NEAREST_RADII * float(offsets.norm(dim=1).max()))
    if dice.chance(0.25):
        light = light[:, dice.sample(range(3), 3)]
    if dice.chance(DEAD_CAMERA_CHANCE) and masks.flatten(1).any(1).sum() > 2:
        masks[dice.randrange(len(masks))] = False
    return Shot(light, masks, off_axis, offsets / scale, inverse * scale)


def expose(shot: Shot) -> Example:
    """What imperfect cameras would record. It draws on torch's random numbers."""
    light, masks, off_axis = (x[None].float() for x in shot[:3])
    return Example(widen(develop(light, masks, off_axis)[0]), widen(masks[0]), shot.offsets, shot.inverse)
