"""One refinement step: re-project every ray into every camera at its current range, then a ConvGRU."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.omni.network.consensus import consensus_at
from geo_perception.omni.network.encoder import Features
from geo_perception.omni.network.layers import PixelNorm, conv, enlarge, precision_of, stretch
from geo_perception.omni.network.sphere import Layout
from geo_perception.omni.network.volume import HYPOTHESES

HIDDEN = 48
HEADS = 4  # deformable sampling points of the semantic stream
REACH = 4  # hypotheses looked up on each side of the current range


class Hourglass(nn.Module):
    """Spreads evidence over textureless surfaces, down to stride 32 and along whole latitudes."""

    def __init__(self) -> None:
        super().__init__()
        self.down8 = conv(HIDDEN, 64, 3, 2)
        self.down16 = nn.Sequential(conv(64, 96, 3, 2), conv(96, 96))
        self.down32 = nn.Sequential(conv(96, 128, 3, 2), conv(128, 128))
        self.latitude = nn.Conv2d(128, 128, 1)
        self.up32 = nn.Sequential(conv(128, 128), nn.Conv2d(128, 96, 3, padding=1))
        self.up16 = nn.Sequential(conv(96, 96), nn.Conv2d(96, 64, 1))
        self.up8 = nn.Sequential(conv(64, 64), nn.Conv2d(64, HIDDEN, 1))
        self.norm = PixelNorm(HIDDEN)

    def forward(self, x: Tensor) -> Tensor:
        x8 = self.down8(x)
        x16 = self.down16(x8)
        x32 = self.down32(x16)
        x16 = x16 + enlarge(self.up32(x32 + self.latitude(x32.mean(3, keepdim=True))))
        x8 = x8 + enlarge(self.up16(x16))
        return self.norm(x + enlarge(self.up8(x8)))


def sample_heads(maps: Tensor, grid: Tensor, shift: Tensor) -> Tensor:
    """Each head's share of the channels, at its own shift from the grid.

    maps (B * N, C, H, W), grid (B * N, h, w, 2), shift (B, HEADS, h, w, 2) -> (B, N, HEADS, C / HEADS, h, w).
    """
    views = len(shift), len(grid) // len(shift)
    shifted = (grid.reshape(*views, 1, -1) + shift.flatten(2)[:, None]).view(-1, *grid.shape[1:])
    heads = maps.unflatten(1, (HEADS, -1)).flatten(0, 1)
    samples = F.grid_sample(heads, shifted, padding_mode="border", align_corners=False)
    return samples.reshape(*views, HEADS, -1, *grid.shape[1:3])


class ViewFusion(nn.Module):
    """The context stream and the deformably sampled semantic stream, under learned camera weights."""

    def __init__(self) -> None:
        super().__init__()
        self.view_weight = nn.Sequential(conv(16, 8, 1, norm=False), nn.Conv2d(8, 1, 1))
        self.deform = nn.Conv2d(HIDDEN, 2 * HEADS, 1)

    def forward(self, hidden: Tensor, inverse: Tensor, features: Features, layout: Layout) -> tuple[Tensor, ...]:
        """Context, semantics, and how many cameras see each point."""
        views, rays = layout.offsets.shape[:2], layout.rays(4)
        grid = layout.project(rays, inverse)
        context, seen = layout.sample(features.context, grid), layout.sample(features.mask, grid)
        count = seen.sum(1)
        mean = context.sum(1, keepdim=True) / count[:, None].clamp(min=0.25)
        logit = self.view_weight(precision_of(self, 2 * context - mean).flatten(0, 1)).float().unflatten(0, views)
        weight = torch.sigmoid(logit + layout.facing(rays)) * seen
        weight = weight / (weight.sum(1, keepdim=True) + 1e-3)
        return (context * weight).sum(1), self.gather(hidden, features.semantic, grid, weight), count

    def gather(self, hidden: Tensor, semantic: Tensor, grid: Tensor, weight: Tensor) -> Tensor:
        """The semantic stream: each head looks once, near the projected point."""
        shift = 0.05 * self.deform(hidden).float().unflatten(1, (HEADS, 2)).permute(0, 1, 3, 4, 2)
        return (sample_heads(semantic, grid, shift).flatten(2, 3) * weight).sum(1)


def probe(inverse: Tensor, step: Tensor, features: Features, layout: Layout, rough: bool) -> tuple[Tensor, Tensor]:
    """Stride-2 appearance, and the level, slope and curvature of the variance around the current range.

    While the range is still `rough`, one sample stands for all four in a stride-4 pixel.
    """
    centre, rays = (inverse, layout.rays(4)) if rough else (stretch(inverse, 2), layout.rays(2))
    grid = layout.project(rays, centre + step * torch.linspace(-1, 1, 3, device=inverse.device).view(1, 3, 1, 1))
    agreed = consensus_at(grid, features.fine, features.fine_mask, layout, 2)
    far, here, near = agreed.variance.chunk(3, 2)
    scale = 2 / (far + here + near + 0.01)
    cues = torch.cat([0.4 * torch.log(1 + 16 * here), (far - near) * scale, (far + near - 2 * here) * scale], 1)
    middle = slice(here.shape[2], 2 * here.shape[2])
    appearance = 0.3 * agreed.total[:, :, middle] / agreed.cameras[:, :, middle].clamp(min=0.25)
    if rough:
        return appearance.repeat_interleave(4, 1), cues.repeat_interleave(4, 1)
    return F.pixel_unshuffle(appearance, 2), F.pixel_unshuffle(cues, 2)


def look_up(belief: Tensor, inverse: Tensor) -> Tensor:
    """The volume's belief at the hypotheses around the current range."""
    position = inverse.clamp(0, 1) * (HYPOTHESES - 1)
    below = position.floor()
    index = below.long() + torch.arange(2 * REACH + 2, device=inverse.device).view(1, -1, 1, 1)
    taps = F.pad(belief, (0, 0, 0, 0, REACH, REACH + 1)).gather(1, index)
    return taps[:, :-1] + (taps[:, 1:] - taps[:, :-1]) * (position - below)


def shape_cues(inverse: Tensor, step: Tensor, layout: Layout) -> list[Tensor]:
    """What the current surface looks like, where on the sphere it is, and how much parallax the rig has."""
    level = torch.log(inverse + 0.02)
    relief = level - F.avg_pool2d(F.pad(level, (1, 1, 1, 1), mode="replicate"), 3, 1)
    up = layout.rays(4)[2].expand_as(inverse)
    size = -torch.log(step / 0.034).expand_as(inverse)
    return [level + 1.5, torch.tanh(16 * relief), 2 * inverse, up, torch.log(up.abs() + 0.05) + 1, size]


class Update(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fuse = ViewFusion()
        self.mix = conv(16 + 32 + 32 + 24 + (2 * REACH + 1) + 7 + HIDDEN, HIDDEN, 1)
        self.hourglass = Hourglass()
        self.keep = nn.Conv2d(HIDDEN, HIDDEN, 3, padding=1)
        self.reset = nn.Conv2d(HIDDEN, HIDDEN, 3, padding=1)
        self.candidate = nn.Conv2d(2 * HIDDEN, HIDDEN, 3, padding=1)
        self.delta = nn.Sequential(conv(2 * HIDDEN, 32, 1), nn.Conv2d(32, 3, 3, padding=1))

    def forward(
        self, hidden: Tensor, inverse: Tensor, belief: Tensor, features: Features, layout: Layout, rough: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next hidden state and inverse range, and the stride-2 appearance that upsampling reads."""
        step = 0.7 * math.pi / layout.height / layout.radius  # 0.7 pixel of parallax at one rig radius
        context, semantic, count = self.fuse(hidden, inverse, features, layout)
        appearance, agreement = probe(inverse, step, features, layout, rough)
        cues = [0.4 * context, semantic, appearance, agreement, look_up(belief, inverse)]
        cues += [*shape_cues(inverse, step, layout), count.clamp(max=4) - 2]
        x = self.hourglass(self.mix(torch.cat([precision_of(self, torch.cat(cues, 1)), hidden], 1)))
        keep, reset = torch.sigmoid(self.keep(x)), torch.sigmoid(self.reset(x))
        hidden = keep * hidden + (1 - keep) * torch.tanh(self.candidate(torch.cat([reset * hidden, x], 1)))
        absolute, relative, trust = (0.25 * self.delta(torch.cat([hidden, x], 1)).float()).chunk(3, 1)
        slope, curvature = F.avg_pool2d(agreement[:, 8:].unflatten(1, (2, 8)).mean(2), 3, 1, 1).chunk(2, 1)
        newton = (slope / (2 * curvature.clamp(min=0) + 0.3)).clamp(-2, 2)  # towards the variance's minimum
        change = step * (0.5 * absolute + 1.5 * torch.sigmoid(2 * trust - 1) * newton)
        return hidden, inverse + change + 0.5 * relative * (inverse + 0.02), appearance
