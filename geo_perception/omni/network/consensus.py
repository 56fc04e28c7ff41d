"""How well the cameras agree about a point, whatever their number and order."""

from typing import NamedTuple

from torch import Tensor


class Consensus(NamedTuple):
    total: Tensor  # (B, C, h, w), the sum of the features
    cameras: Tensor  # (B, 1, h, w), how many see the point
    overlap: Tensor  # (B, 1, h, w), 0 where fewer than two cameras see the point, 1 where two or more do
    variance: Tensor  # (B, groups, h, w)
    correlation: Tensor  # (B, groups, h, w), the mean over pairs of cameras


def consensus(features: Tensor, seen: Tensor, groups: int) -> Consensus:
    """Statistics over the cameras of masked samples (B, N, C, h, w) and their masks (B, N, 1, h, w)."""

    def energy_of(x: Tensor) -> Tensor:
        # A norm reads the samples once; squaring them first would write the largest tensor again.
        grouped = x.unflatten(-3, (groups, -1))
        return grouped.norm(dim=-3).square() * (1 / grouped.shape[-3])

    count, total = seen.sum(1), features.sum(1)
    energy, total_energy = energy_of(features), energy_of(total)
    pairs = count.square() - seen.square().sum(1)
    scatter = (energy / seen.clamp(min=1e-3)).sum(1) - total_energy / count.clamp(min=1e-3)
    variance = scatter.clamp(min=0) * count / pairs.clamp(min=0.5)
    correlation = (total_energy - energy.sum(1)) / pairs.clamp(min=0.5)
    return Consensus(total, count, (pairs / 2).clamp(max=1), variance, correlation)
