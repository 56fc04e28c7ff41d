"""Rendered views of random rigs, with true inverse range, as the network takes them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from geo_perception.arrays import Array, FloatArray
from geo_perception.geometry import ErpGrid
from geo_perception.omni.network.sphere import widen
from geo_perception.scenes import Scene
from geo_perception.scenes.raycast import cast
from geo_perception.scenes.scene import random_scene
from geo_perception.scenes.stage import Dice
from geo_perception.training.faults import develop
from geo_perception.training.intruders import intruders
from geo_perception.training.rigs import random_rig


@dataclass(frozen=True, eq=False)
class Views:
    images: Tensor  # (N, 3, H, W + margins) in 0..1
    masks: Tensor  # (N, 1, H, W + margins)
    offsets: Tensor  # (N, 3)
    inverse: Tensor  # (H, W), above 1 where something is nearer than the unit


def overlay(light: FloatArray, scene: Scene, origin: FloatArray, rays: FloatArray) -> FloatArray:
    """`light` with the scene's objects drawn over it."""
    hit = np.isfinite(cast(scene, origin, rays, shaded=False)[1])[..., None]
    return np.where(hit, cast(scene, origin, np.where(hit, rays, np.nan))[0], light) if hit.any() else light


def random_views(seed: int, atlas: Array, slots: int, grid: ErpGrid, variants: int) -> Iterator[Views]:
    """One scene and rig, each time with other exposures, intruders and dead cameras. The first has no intruder."""
    dice = Dice(seed)
    torch.manual_seed(seed)
    unit_m, rig = dice.log(0.25, 1.5), random_rig(dice, slots, grid)
    scene = random_scene(dice, atlas, unit_m * dice.choice((1, 1, 1.5)))
    eyes, centre, outwards = unit_m * rig.offsets @ rig.world_from_rig.T, np.zeros(3), grid.rays @ rig.world_from_rig.T
    backdrop = [cast(scene, eye, rays)[0] for eye, rays in zip(eyes, rig.rays, strict=True)]
    far_m = cast(scene, centre, outwards, shaded=False)[1]
    for variant in range(variants):
        lights, range_m, masks = backdrop, far_m, torch.tensor(rig.masks[:, None], dtype=torch.float32)
        if variant:
            near = intruders(dice, scene, eyes, unit_m)
            lights = [overlay(light, near, *view) for light, *view in zip(backdrop, eyes, rig.rays, strict=True)]
            range_m = np.minimum(far_m, cast(near, centre, outwards, shaded=False)[1])
        if dice.chance(0.2) and rig.masks.any((1, 2)).sum() > 2:
            masks[dice.randrange(slots)] = 0
        off_axis = torch.tensor(rig.off_axis[None, :, None] / math.radians(110), dtype=torch.float32)
        images = develop(torch.from_numpy(np.stack(lights)).permute(0, 3, 1, 2)[None], masks[None], off_axis)[0]
        yield Views(widen(images), widen(masks), torch.tensor(rig.offsets).float(), torch.from_numpy(unit_m / range_m))
