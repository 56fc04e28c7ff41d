"""Edges and thin things, at stride 2: each pixel keeps its range, or takes the nearest or farthest one around it.

Convex upsampling has to guess which side of an edge a pixel is on. Here the cameras are asked.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.omni.network.consensus import consensus_at
from geo_perception.omni.network.encoder import Features
from geo_perception.omni.network.layers import conv, precision_of, silent
from geo_perception.omni.network.sphere import Layout
from geo_perception.omni.network.update import HIDDEN

AROUND = 5  # stride-4 pixels
RELUCTANCE = 5  # the logit of keeping the range, so that an untrained stage changes next to nothing
WIDTH = 32


class Sharpen(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.recall = nn.Conv2d(HIDDEN, 4 * WIDTH, 1)
        self.read = nn.Conv2d(3 * 13 + 6, WIDTH, 1)
        self.body = nn.Sequential(
            nn.ReLU(), conv(WIDTH, WIDTH, norm=False), nn.Conv2d(WIDTH, WIDTH, 3, padding=2, dilation=2), nn.ReLU()
        )
        self.verdict = silent(nn.Conv2d(WIDTH, 4 * 4, 1))

    def forward(
        self, inverse: Tensor, log_error: Tensor, coarse: Tensor, hidden: Tensor, features: Features, layout: Layout
    ) -> tuple[Tensor, Tensor]:
        """The first two arguments, improved. `coarse` is the inverse range at stride 4."""
        quads, sides = F.pixel_unshuffle(inverse, 2), torch.cat([coarse, -coarse], 1).detach()
        nearest, farthest = F.interpolate(F.max_pool2d(sides, AROUND, 1, AROUND // 2), scale_factor=2.0).chunk(2, 1)
        farthest = -farthest
        candidates = torch.cat([quads.detach().mean(1, keepdim=True), nearest, farthest], 1).clamp(min=0)
        grid = layout.project(layout.rays(2), candidates)
        agreed = consensus_at(grid, features.fine, features.fine_mask, layout, 2)
        cues = [
            0.3 * agreed.total / agreed.cameras.clamp(min=0.25),
            0.7 * torch.log(agreed.variance + 0.01) + 1,
            agreed.correlation / (1 + agreed.correlation.abs()),
            agreed.cameras.clamp(max=4) - 2,
        ]
        gap = nearest - farthest
        where = [(2 * quads.detach() - nearest - farthest) / (gap + 0.02), torch.tanh(4 * gap), 2 * nearest]
        seen = torch.cat([x.reshape(len(x), -1, *gap.shape[2:]) for x in cues] + where, 1)
        x = self.read(precision_of(self, seen)) + F.pixel_shuffle(self.recall(hidden), 2)
        near, far, nudge, doubt = self.verdict(x + self.body(x)).float().chunk(4, 1)
        near, far = ((3 * logit - RELUCTANCE).clamp(max=12).exp() for logit in (near, far))
        quads = (quads + near * nearest + far * farthest) / (1 + near + far) + 0.1 * nudge * (gap + 0.01)
        return F.pixel_shuffle(quads, 2), log_error + F.pixel_shuffle(doubt, 2)
