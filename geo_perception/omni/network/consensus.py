"""How well the cameras agree about a point, whatever their number and order."""

from typing import NamedTuple

import torch
from torch import Tensor

from geo_perception.omni.network.sphere import Layout

BARELY_SEEN = 1e-3


class Moments(NamedTuple):
    """Sums over the cameras, each (B, channels, h, w)."""

    total: Tensor  # of the features
    energy: Tensor  # of each group's mean square
    unmasked_energy: Tensor  # of that over the mask
    cameras: Tensor  # of the masks
    camera_squares: Tensor


class Consensus(NamedTuple):
    total: Tensor  # (B, C, h, w), the sum of the features
    cameras: Tensor  # (B, 1, h, w), how many see the point
    overlap: Tensor  # (B, 1, h, w), 0 where fewer than two cameras see the point, 1 where two or more do
    variance: Tensor  # (B, groups, h, w)
    correlation: Tensor  # (B, groups, h, w), the mean over pairs of cameras


def energy_of(x: Tensor, groups: int) -> Tensor:
    grouped = x.unflatten(-3, (groups, -1))
    # In a runtime, a norm spares writing the largest tensor again. Torch's own is ten times slower than that.
    squares = grouped.norm(dim=-3).square() if torch.onnx.is_in_onnx_export() else grouped.square().sum(-3)
    return squares * (1 / grouped.shape[-3])


def statistics(moments: Moments) -> Consensus:
    total, energy, unmasked_energy, count, count_squares = moments
    total_energy, pairs = energy_of(total, energy.shape[1]), count.square() - count_squares
    scatter = unmasked_energy - total_energy / count.clamp(min=BARELY_SEEN)
    variance = scatter.clamp(min=0) * count / pairs.clamp(min=0.5)
    correlation = (total_energy - energy) / pairs.clamp(min=0.5)
    return Consensus(total, count, (pairs / 2).clamp(max=1), variance, correlation)


def consensus(features: Tensor, seen: Tensor, groups: int) -> Consensus:
    """Statistics over the cameras of masked samples (B, N, C, h, w) and their masks (B, N, 1, h, w)."""
    energy = energy_of(features, groups)
    terms = features, energy, energy / seen.clamp(min=BARELY_SEEN), seen, seen.square()
    return statistics(Moments(*(x.sum(1) for x in terms)))


def consensus_at(grid: Tensor, maps: Tensor, masks: Tensor, layout: Layout, groups: int) -> Consensus:
    """The same of masked maps (B * N, C, H, W), sampled at a grid from `Layout.project` that needs no gradient."""
    if torch.onnx.is_in_onnx_export() or not maps.is_cpu:
        return consensus(layout.sample(maps, grid), layout.sample(masks, grid), groups)
    from geo_perception.omni.network.fused_moments import FusedMoments

    joined = FusedMoments.apply(maps, masks, grid, len(layout.offsets), groups, BARELY_SEEN)
    moments = Moments(*joined.split([maps.shape[1], groups, groups, 1, 1], 1))
    return statistics(
        moments._replace(cameras=moments.cameras.detach(), camera_squares=moments.camera_squares.detach())
    )
