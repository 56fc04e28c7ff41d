"""The cameras' moments and their gradient in one pass each, for torch on a CPU.

Torch would store every camera's samples and read them a dozen times, which is two fifths of a training step.
"""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from geo_perception.arrays import Array

f32: Any = numba.float32
_OPTIONS: dict[str, Any] = {"fastmath": True, "forceinline": True, "error_model": "numpy", "_nrt": False}
kernel = numba.njit(cache=True, nogil=True, **_OPTIONS)


@kernel
def corner(at: float, size: int) -> tuple[Any, Any]:
    """The first of two samples around a grid coordinate, and the second's share, as in `Layout.sample`."""
    position = min(max((at + f32(1)) * f32(size / 2) - f32(0.5), f32(0)), f32(size - 1))
    first = min(max(math.floor(position), 0), size - 2)
    return np.uint64(first), position - f32(first)


@kernel
def sweep(maps: Array, masks: Array, grid: Array, moments: Array, gradient: Array, groups: int, floor: float) -> None:
    """Add each camera's samples to `moments`. Given a `gradient` for the maps, carry that of `moments` back instead.

    maps (B, N, H, W, C), masks (B, N, H, W), grid (2, B, N, points), moments (B, points, C + 2 groups + 2).
    """
    one, channels, backward = np.uint64(1), np.uint64(maps.shape[4]), gradient.size > 0
    width = channels // np.uint64(groups)
    for b, n in np.ndindex(maps.shape[:2]):
        features, mask = maps[b, n], masks[b, n]
        for p in range(grid.shape[3]):
            (x, right), (y, low) = corner(grid[0, b, n, p], mask.shape[1]), corner(grid[1, b, n, p], mask.shape[0])
            w11 = right * low
            w00, w01, w10 = f32(1) - right - low + w11, right - w11, low - w11
            seen = w00 * mask[y, x] + w01 * mask[y, x + one] + w10 * mask[y + one, x] + w11 * mask[y + one, x + one]
            if seen == 0:
                continue
            row, over_seen = moments[b, p], f32(1) / max(seen, f32(floor))
            f00, f01, f10, f11 = features[y, x], features[y, x + one], features[y + one, x], features[y + one, x + one]
            for group in range(np.uint64(groups)):
                plain, relative = channels + group, channels + np.uint64(groups) + group
                if backward:
                    pull, into = f32(2) * (row[plain] + row[relative] * over_seen) / f32(width), gradient[b, n]
                    for c in range(group * width, (group + one) * width):
                        change = row[c] + pull * (w00 * f00[c] + w01 * f01[c] + w10 * f10[c] + w11 * f11[c])
                        into[y, x, c] += w00 * change
                        into[y, x + one, c] += w01 * change
                        into[y + one, x, c] += w10 * change
                        into[y + one, x + one, c] += w11 * change
                else:
                    energy = f32(0)
                    for c in range(group * width, (group + one) * width):
                        value = w00 * f00[c] + w01 * f01[c] + w10 * f10[c] + w11 * f11[c]
                        row[c] += value
                        energy += value * value / f32(width)
                    row[plain] += energy
                    row[relative] += energy * over_seen
            if not backward:
                row[-2] += seen
                row[-1] += seen * seen


class FusedMoments(torch.autograd.Function):
    """The fields of `Moments`, joined along the channels. Only the maps get a gradient."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, masks: Tensor, grid: Tensor, batch: int, groups: int, floor: float) -> Tensor:
        by_rig = [x.detach().unflatten(0, (batch, -1)) for x in (maps, masks, grid)]
        by_rig[2] = by_rig[2].nan_to_num()  # a diverged network's NaN would index outside the maps
        ordered = by_rig[0].movedim(2, -1), by_rig[1][:, :, 0], by_rig[2].movedim(-1, 0).flatten(3)
        ctx.arrays, ctx.constants = [x.contiguous().numpy() for x in ordered], (groups, floor)
        moments = torch.zeros(batch, *grid.shape[1:3], maps.shape[1] + 2 * groups + 2)
        sweep(*ctx.arrays, moments.flatten(1, 2).numpy(), np.empty((0,) * 5, np.float32), groups, floor)
        return moments.movedim(-1, 1).contiguous()

    @staticmethod
    def backward(ctx: Any, *of_moments: Tensor) -> tuple[Tensor | None, ...]:
        gradient = np.zeros_like(ctx.arrays[0])
        sweep(*ctx.arrays, of_moments[0].movedim(1, -1).contiguous().flatten(1, 2).numpy(), gradient, *ctx.constants)
        return torch.from_numpy(gradient).flatten(0, 1).movedim(-1, 1), None, None, None, None, None
