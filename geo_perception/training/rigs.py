"""Random rigs: layout, size, tilt, fields of view, body masks and calibration errors."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.geometry import ErpGrid
from geo_perception.omni.estimator import NEAREST_RADII, USUAL_RADII
from geo_perception.scenes.stage import Dice, rotation


@dataclass(frozen=True, eq=False)
class RandomRig:
    offsets: FloatArray  # (N, 3) in the network's unit, as the network is told
    masks: BoolArray  # (N, H, W)
    off_axis: FloatArray  # (N, H, W) radians
    world_from_rig: FloatArray  # (3, 3)
    rays: FloatArray  # (N, H, W, 3): where each view really looks, in the world; NaN where it is masked


def arrange(dice: Dice, cameras: int) -> tuple[list[list[float]], list[tuple[float, float]], float]:
    """Camera positions (at any scale), their yaw and pitch, and the field of view in degrees."""
    style = dice.random() if cameras == 4 else 1
    if style < 0.22:  # two back-to-back pairs, one above the other
        z = dice.uniform(0.4, 1.5) * dice.choice((-1, 1))
        positions = [[1, 0, z], [0, 1, -z], [-1, 0, z], [0, -1, -z]]
        return positions, [(k * math.pi / 2, 0) for k in range(4)], dice.uniform(195, 235)
    if style < 0.4:  # a stereo pair, alone or with another behind it
        x, (y, z), count = dice.uniform(0.1, 0.8), dice.choice(((1, 0), (1, 0), (0, 1))), dice.choice((2, 2, 4))
        positions = [[x, y, z], [x, -y, -z], [-x, y, z], [-x, -y, -z]][:count]
        return positions, [(k // 2 * math.pi, 0) for k in range(count)], dice.uniform(90 + 22 * count, 230)
    count = cameras - dice.chance(0.15)
    angles = [2 * math.pi * (k + 0.5) / count for k in range(count)]
    squash, rough = dice.uniform(0.5, 1) if dice.chance(0.3) else 1, 0.2 * dice.chance(0.2)
    positions = [[v + dice.gauss(0, rough) for v in (math.cos(a), squash * math.sin(a), 0)] for a in angles]
    pitch = dice.gauss(0, 0.25) * dice.chance(0.2)
    return positions, [(a, pitch) for a in angles], dice.triangular(max(300 - 30 * count, 120), 235, 220)


def lens_mask(dice: Dice, local: FloatArray, half_field: float, crop: float, floor: float, blobs: int) -> BoolArray:
    """What is left of a lens by its sensor's edges and the robot's body. `local` rays have x along the axis."""
    angle, up = np.arccos(local[..., 0].clip(-1, 1)), local[..., 2]
    mask = (angle < half_field) & (np.abs(up) * angle < crop * 1.7 * np.sin(angle) + 1e-3) & (up > floor)
    for _ in range(blobs):
        around = dice.uniform(0, 2 * math.pi)
        mask &= local @ (-0.3, 0.95 * math.cos(around), 0.95 * math.sin(around)) < math.cos(dice.uniform(0.1, 0.55))
    return mask


def random_rig(dice: Dice, slots: int, grid: ErpGrid) -> RandomRig:
    """A rig of up to `slots` cameras; spare slots see nothing."""

    def turn(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> FloatArray:
        return np.reshape(rotation(yaw, pitch, roll), (3, 3)).T

    positions, headings, field = arrange(dice, slots)
    heading, tilt = turn(dice.uniform(0, 2 * math.pi)), dice.choices((0.0, 0.04, 0.2, 1.5), (2, 5, 2.5, 0.5))[0]
    world_from_rig = turn(dice.uniform(0, 2 * math.pi), dice.gauss(0, tilt), dice.gauss(0, tilt))
    offsets = np.zeros((slots, 3))
    offsets[: len(positions)] = (positions - np.mean(positions, 0)) @ heading.T
    offsets /= np.linalg.norm(offsets, axis=1).max() * (
        USUAL_RADII if dice.chance(0.4) else dice.log(NEAREST_RADII, 11)
    )
    error = math.radians(dice.log(0.015, 0.22))
    crop, body, blobs = dice.uniform(0.7, 1) if dice.chance(0.2) else 99, dice.chance(0.3), 2 * dice.chance(0.3)
    masks, off_axis = np.zeros((slots, grid.height, grid.width), bool), np.zeros((slots, grid.height, grid.width))
    rays = np.full((*masks.shape, 3), np.nan, np.float32)
    for k, (yaw, pitch) in enumerate(headings):
        axes = heading @ turn(yaw + dice.gauss(0, 0.03), pitch + dice.gauss(0, 0.03), dice.gauss(0, 0.03))
        local, floor = grid.rays @ axes, -dice.uniform(0.75, 1.03) if body else -2
        masks[k] = lens_mask(dice, local, math.radians(field / 2 + dice.gauss(0, 1)), crop, floor, blobs)
        off_axis[k] = np.arccos(local[..., 0].clip(-1, 1))
        bent = grid.rays[masks[k]] + axes[:, 0] * dice.gauss(0, error)  # as by a wrong focal length
        slip = Rotation.from_rotvec([dice.gauss(0, error) for _ in range(3)]).as_matrix()
        rays[k, masks[k]] = bent / np.linalg.norm(bent, axis=1, keepdims=True) @ (world_from_rig @ slip).T
    return RandomRig(offsets, masks, off_axis, world_from_rig, rays)
