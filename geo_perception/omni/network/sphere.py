"""Sampling rig-aligned panoramas at points along the rig's rays.

Lengths are in the network's unit, so inverse range runs from 0 (infinity) to about 1. Geometry stays in float32.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from geo_perception.omni.network import MARGIN

# atan(t) / t as a polynomial in t², highest power first; within 2e-6 rad on [-1, 1].
ARCTANGENT = (-0.01172120, 0.05265332, -0.11643287, 0.19354346, -0.33262347, 0.99997726)


class Layout(NamedTuple):
    """Where the cameras are, and the size of their views without the margins."""

    offsets: Tensor  # (B, N, 3)
    height: int

    @property
    def radius(self) -> Tensor:
        """The largest offset, (B, 1, 1, 1)."""
        return self.offsets.norm(dim=2).amax(1).view(-1, 1, 1, 1)

    def rays(self, stride: int, margin: bool = True) -> Tensor:
        """The unit rays of `ErpGrid`, (3, h, w). Made on the device, since a CUDA graph can't hold an upload."""
        height, extra, device = self.height // stride, margin * MARGIN // stride, self.offsets.device
        up = math.pi / 2 - (torch.arange(height, device=device)[:, None] + 0.5) * (math.pi / height)
        around = math.pi - (torch.arange(-extra, 2 * height + extra, device=device) + 0.5) * (math.pi / height)
        return torch.stack([up.cos() * around.cos(), up.cos() * around.sin(), up.sin().expand(-1, len(around))])

    def project(self, rays: Tensor, inverse: Tensor) -> Tensor:
        """Where points fall in each camera's widened view, as a grid for `sample`.

        rays (3, h, w), inverse (B, D, h or 1, w or 1) -> (B * N, D * h, w, 2).
        """
        x, y, z = (rays[k] - inverse[:, None] * self.offsets[:, :, k, None, None, None] for k in range(3))
        angle = quadrant_angle(y.abs(), x.abs())
        across = self.height / (self.height + MARGIN) / math.pi
        u = torch.where(x < 0, math.pi - angle, angle) * torch.where(y < 0, across, -across)
        v = quadrant_angle(z.abs(), (x * x + y * y).sqrt()) * torch.where(z < 0, 2 / math.pi, -2 / math.pi)
        return torch.stack([u.flatten(), v.flatten()]).T.reshape(-1, u.shape[2] * u.shape[3], u.shape[4], 2)

    def facing(self, rays: Tensor) -> Tensor:
        """How far each camera lies along each ray, in rig radii, (B, N, 1, h, w)."""
        offsets = self.offsets / self.radius[:, 0]
        x, y, z = (offsets[:, :, k, None, None, None] * rays[k] for k in range(3))
        return x + y + z

    def sample(self, maps: Tensor, grid: Tensor, mode: str = "bilinear") -> Tensor:
        """maps (B * N, C, H, W) at a grid from `project` -> (B, N, C, D * h, w)."""
        samples = F.grid_sample(maps, grid, mode, padding_mode="border", align_corners=False)
        return samples.unflatten(0, self.offsets.shape[:2])


def quadrant_angle(opposite: Tensor, adjacent: Tensor) -> Tensor:
    """atan2 of non-negative sides, in plain arithmetic: runtimes fuse and vectorise that, but not their own Atan."""
    t = (opposite - adjacent) / (opposite + adjacent).clamp(min=1e-12)
    square = t * t
    series = square * ARCTANGENT[0] + ARCTANGENT[1]
    for coefficient in ARCTANGENT[2:]:
        series = series * square + coefficient
    return series * t + math.pi / 4


def widen(image: Tensor, columns: int = MARGIN) -> Tensor:
    """Add wrapped margins."""
    return torch.cat([image[..., -columns:], image, image[..., :columns]], -1)


def narrow(image: Tensor, columns: int = MARGIN) -> Tensor:
    """Drop the margins."""
    return image[..., columns:-columns]
