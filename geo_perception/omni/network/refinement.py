"""The last step, at full resolution: a photometric correction, and what the cameras see of each point."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from geo_perception.omni.network.layers import box_mean, local_contrast, shrink, stretch
from geo_perception.omni.network.sphere import Layout

TAP_PX = 0.35  # parallax at one rig radius between the estimate and each of two taps; also the largest correction
WINDOW = 7
DAMPING = 0.1  # the weight of the network's answer against the images'
NOISE_FLOOR = 0.02  # of the windowed squared residual
NEIGHBOURHOOD = 7  # about two of the network's coarse pixels
MATCH_FLOOR = 0.2  # so that noise on a blank surface never counts as a match
SHARPNESS, RELUCTANCE = 8, 2  # a neighbour's range needs a mismatch about a quarter lower to be taken
SLIP_CELL = 8  # pixels; a camera's slip is fitted over 3x3 of these
SLIP_FLOOR = 0.05  # of the squared gradient, so that a blank cell has no slip
SLIP_GAIN = 1.4  # noise in the gradients makes a fitted slip too small
ERROR_OFFSET = 0.1  # the network predicts its error in log(inverse range + this)


class Refined(NamedTuple):
    inverse: Tensor  # (B, 1, H, W)
    residual: Tensor  # (B, 1, H, W), the disagreement that no range explains
    mismatch: Tensor  # (B, 1, H, W), 0 where the cameras' detail is the same, 1 where it is unrelated or absent
    baseline: Tensor  # (B, 1, H, W) in rig radii, across the ray; 0 where fewer than two cameras see the point
    colour: Tensor  # (B, 3, H, W)


def fine_detail(grey: Tensor, masks: Tensor) -> Tensor:
    """The highest frequencies, at even strength. `grey` is masked."""
    return local_contrast(grey, masks, lambda x: F.avg_pool2d(x, 3, 1, 1), 0.004)


def baseline_across(seen: Tensor, facing: Tensor, layout: Layout) -> Tensor:
    """The spread, across each ray, of the cameras that see its point. For two cameras it is their distance."""
    offsets = layout.offsets / layout.radius[:, 0]
    terms = torch.cat([offsets, offsets.square().sum(2, keepdim=True), torch.ones_like(offsets[..., :1])], 2)
    x, y, z, squares, count = (terms.mT @ seen.flatten(2)).unflatten(2, seen.shape[3:]).chunk(5, 1)
    along, along_squares = (seen * facing).sum(1), (seen * facing.square()).sum(1)
    scatter = squares - along_squares - (x * x + y * y + z * z - along * along) / count.clamp(min=1)
    return (2 * scatter).clamp(min=0).sqrt()


def covariance(a: Tensor, b: Tensor, count: Tensor) -> Tensor:
    """Over the cameras, unnormalised, and averaged over a window."""
    return box_mean((a * b).sum(1) - a.sum(1) * b.sum(1) / count, WINDOW)


def mismatch(samples: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    """The cameras' windowed scatter, and its ratio to that of unrelated images: 0 for a match, 1 for none."""
    scatter = covariance(samples, samples, count).clamp(min=0)
    unrelated = box_mean((samples * samples).sum(1) * (1 - 1 / count), WINDOW)
    return scatter, (scatter + MATCH_FLOOR) / (unrelated + MATCH_FLOOR)


def without_slip(level: Tensor, seen: Tensor, count: Tensor, layout: Layout) -> Tensor:
    """The samples less what a shift of each camera across its epipolar lines explains.

    Real calibrations leave a third of a pixel of that, which on a slanted edge would pass for parallax.
    """

    def pooled(x: Tensor) -> Tensor:
        return box_mean(shrink(x, SLIP_CELL).flatten(1, 2), 3)[:, :, None]

    mean = level.sum(1, keepdim=True) / count[:, None]
    across, down = (0.5 * (mean.roll(-1, axis) - mean.roll(1, axis)) for axis in (4, 3))
    apart, cover = level - mean * seen, pooled(seen)
    xx, yy = (pooled(x * x) * cover + SLIP_FLOOR for x in (across, down))
    xy, by_x, by_y = pooled(across * down) * cover, pooled(across * apart), pooled(down * apart)
    slip_x, slip_y = yy * by_x - xy * by_y, xx * by_y - xy * by_x

    # The direction, in pixels, in which parallax moves each camera against the others that see the cell.
    offsets, (ray_x, ray_y, ray_z) = layout.offsets[..., None, None], layout.rays(SLIP_CELL, margin=False)
    middle = (offsets * cover).sum(1, keepdim=True) / cover.sum(1, keepdim=True).clamp(min=1e-3)
    (x, y, z), flat = (offsets - middle).chunk(3, 2), 1 - ray_z * ray_z
    along_x, along_y = x * ray_y - y * ray_x, ((x * ray_x + y * ray_y) * ray_z - z * flat) * flat.sqrt()
    # A lone camera has no such direction. Adding so small a floor would not do: the exporter takes that for zero.
    scale = SLIP_GAIN / ((xx * yy - xy * xy) * (along_x * along_x + along_y * along_y).clamp(min=1e-9))
    sideways = (slip_y * along_x - slip_x * along_y) * scale
    shift_x, shift_y = (stretch(sideways * part, SLIP_CELL) for part in (-along_y, along_x))
    return level - (shift_x * across + shift_y * down) * seen


def refine(inverse: Tensor, log_error: Tensor, images: Tensor, grey: Tensor, masks: Tensor, layout: Layout) -> Refined:
    """Correct the range by the images' finest detail. `inverse` and `log_error` have no margins; the images do.

    One Gauss-Newton step gains precision on texture. Then a pixel takes its nearest neighbour's range if that
    matches clearly better, which restores the edges and thin objects that upsampling wears away.
    """
    rays, step = layout.rays(1, margin=False), TAP_PX * math.pi / layout.height / layout.radius
    error = log_error.exp() * (inverse.clamp(min=0) + ERROR_OFFSET)
    nearest = F.max_pool2d(inverse, NEIGHBOURHOOD, 1, NEIGHBOURHOOD // 2)
    grids = [layout.project(rays, tap) for tap in (inverse - step, inverse + step, nearest)]
    detail, seen = fine_detail(grey, masks), (layout.sample(masks, grids[0]) > 0.99).float()
    far, near, neighbour = (layout.sample(detail, grid) * seen for grid in grids)
    level, slope, count = 0.5 * (near + far), 0.5 * (near - far), seen.sum(1).clamp(min=1)

    curvature, gradient = (
        covariance(slope, slope, count),
        covariance(slope, without_slip(level, seen, count, layout), count),
    )
    scatter, own_mismatch = mismatch(level, count)
    residual = (scatter - gradient * gradient / (curvature + 1e-4)).clamp(min=0) + NOISE_FLOOR
    change = (-gradient / (curvature + DAMPING * residual * (step / error).square())).clamp(-1, 1)
    preference = SHARPNESS * torch.log(own_mismatch / mismatch(neighbour, count)[1])
    share = torch.sigmoid(preference - RELUCTANCE - 0.5 * (nearest - inverse) / error)
    inverse = (1 - share) * (inverse + step * change) + share * nearest

    facing = layout.facing(rays)
    weight = seen * (3 * facing).exp()  # the camera nearest to the ray has the least parallax to hide things
    colour = (layout.sample(images, grids[0], "nearest") * weight).sum(1) / weight.sum(1).clamp(min=1e-3)
    return Refined(inverse, residual, own_mismatch, baseline_across(seen, facing, layout), colour)
