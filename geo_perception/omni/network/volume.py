"""The consensus volume, and the 3D U-Net that turns it into a score for each inverse range."""

import torch
from torch import Tensor, nn

from geo_perception.omni.network import MARGIN
from geo_perception.omni.network.consensus import consensus_at
from geo_perception.omni.network.encoder import Features
from geo_perception.omni.network.layers import conv3d, enlarge, interpolation, precision_of
from geo_perception.omni.network.sphere import Layout, widen

HYPOTHESES = 32
# Hypotheses lie a third of a feature pixel apart, so fewer are sampled and the rest interpolated.
SWEPT = 16


def hypotheses(count: int, like: Tensor) -> Tensor:
    """Evenly spaced inverse ranges from 0 to 1, (1, count, 1, 1)."""
    return torch.linspace(0, 1, count, device=like.device).view(1, -1, 1, 1)


class Volume(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down1 = nn.Sequential(conv3d(8, 16, 2), conv3d(16, 16))
        self.down2 = nn.Sequential(conv3d(16, 32, 2), conv3d(32, 32))
        self.down3 = nn.Sequential(conv3d(32, 48, 2), conv3d(48, 48))
        self.up3 = nn.ConvTranspose3d(48, 32, 2, 2)
        self.merge2 = conv3d(32, 32)
        self.up2 = nn.ConvTranspose3d(32, 16, 2, 2)
        self.merge1 = conv3d(16, 16)
        self.score = nn.Conv2d(8 * HYPOTHESES, HYPOTHESES, 1)
        self.direct = nn.Conv3d(8, 1, 1, bias=False)

    @staticmethod
    def sweep(features: Features, layout: Layout) -> Tensor:
        """Eight cues of agreement for each hypothesis, (B, 8, HYPOTHESES, h, w)."""
        grid = layout.project(layout.rays(4, margin=False), hypotheses(SWEPT, layout.offsets))
        agreed = consensus_at(grid, features.match, features.mask, layout, 4)
        correlation = agreed.correlation.unflatten(1, (2, 2)).mean(2)
        correlation = correlation / (1 + 0.25 * correlation.abs())
        cues = [torch.log(1 + 16 * agreed.variance), correlation, agreed.overlap, agreed.cameras.clamp(max=4) / 2]
        swept = widen(torch.cat(cues, 1), MARGIN // 4).unflatten(2, (SWEPT, -1))
        spread = interpolation(torch.linspace(0, SWEPT - 1, HYPOTHESES, device=swept.device), SWEPT)
        return (spread @ swept.flatten(3)).unflatten(3, swept.shape[3:])

    def forward(self, features: Features, layout: Layout) -> Tensor:
        """Logits, (B, HYPOTHESES, h, w)."""
        cues = precision_of(self, self.sweep(features, layout))
        v1 = self.down1(cues)
        v2 = self.down2(v1)
        v2 = self.merge2(v2 + self.up3(self.down3(v2)))
        v1 = self.merge1(v1 + self.up2(v2))
        return (enlarge(self.score(v1.flatten(1, 2))) + self.direct(cues)[:, 0]).float()
