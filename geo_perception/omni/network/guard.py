"""Judges the estimate: is something nearer than the sweep reaches, and is the range right?

An object nearer than every hypothesis matches none, and the cameras may agree on the background behind it.
So the guard sweeps on, coarsely, almost to the lenses.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.omni.network import MARGIN
from geo_perception.omni.network.consensus import consensus
from geo_perception.omni.network.encoder import Features
from geo_perception.omni.network.layers import conv_bn, enlarge, precision_of, shrink, stretch
from geo_perception.omni.network.refinement import Refined
from geo_perception.omni.network.sphere import Layout, narrow, widen
from geo_perception.omni.network.update import HIDDEN
from geo_perception.omni.network.volume import hypotheses

NEAR_HYPOTHESES = 12
TOO_CLOSE = 1.1  # the inverse range from which the sweep is blind
NEAREST_RADII = 1.15
EVIDENCE = 4 * (NEAR_HYPOTHESES + 1) + HIDDEN + 8
_WRAP = 12  # columns at stride 8, about the U-Net's reach


def near_sweep(estimate: Tensor, colour: Tensor, features: Features, layout: Layout) -> Tensor:
    """Agreement in colour and in features at stride 8: at the estimate, then at each near hypothesis."""
    nearest = 1 / (NEAREST_RADII * layout.radius)
    near = TOO_CLOSE + (nearest - TOO_CLOSE) * hypotheses(NEAR_HYPOTHESES, estimate)
    inverse = torch.cat([estimate, near.expand(-1, -1, *estimate.shape[2:])], 1)
    grid, mask = layout.project(layout.rays(8, margin=False), inverse), F.avg_pool2d(features.mask, 2)
    seen = layout.sample(mask, grid)
    by_colour = consensus(layout.sample(shrink(colour, 8), grid), seen, 1)
    by_match = consensus(layout.sample(F.avg_pool2d(features.match, 2), grid), seen, 1)
    cues = [torch.log(agreed.variance + 0.002) for agreed in (by_colour, by_match)]
    cues += [by_match.correlation / (1 + by_match.correlation.abs()), by_match.cameras.clamp(max=4)]
    return torch.cat(cues, 1).reshape(len(estimate), -1, *estimate.shape[2:])


def gather_evidence(
    refined: Refined,
    log_error: Tensor,
    scores: Tensor,
    hidden: Tensor,
    colour: Tensor,
    features: Features,
    layout: Layout,
) -> Tensor:
    """All that the guard reads, (B, EVIDENCE, H / 8, W / 8)."""
    maps = (refined.inverse, log_error, refined.residual, refined.baseline)
    inverse, error, residual, baseline = (shrink(x, 8) for x in maps)
    inverse = inverse.clamp(0.0, TOO_CLOSE)
    coarse = torch.cat([hidden.float(), scores.amax(1, keepdim=True), scores.mean(1, keepdim=True)], 1)
    cues = [near_sweep(inverse, colour, features, layout), F.avg_pool2d(narrow(coarse, MARGIN // 4), 2)]
    cues += [inverse, torch.log(inverse + 0.02), error, residual.log(), baseline.clamp(max=3)]
    return torch.cat([*cues, layout.radius.log().expand_as(inverse)], 1)


class Guard(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.BatchNorm2d(EVIDENCE), conv_bn(EVIDENCE, 48, 1), conv_bn(48, 32, 3))
        self.down16 = nn.Sequential(conv_bn(32, 48, 3, 2), conv_bn(48, 48, 3))
        self.down32 = nn.Sequential(conv_bn(48, 64, 3, 2), conv_bn(64, 64, 3), conv_bn(64, 48, 3))
        self.whole = nn.Conv2d(48, 48, 1)
        self.up16 = conv_bn(48, 32, 3)
        self.verdict = nn.Sequential(conv_bn(32, 32, 3), nn.Conv2d(32, 3, 1))

    def forward(self, evidence: Tensor, log_error: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of "too close" and of "right", at the size of `log_error`, which gives the second its edges."""
        x8 = self.read(widen(precision_of(self, evidence), _WRAP))
        x16 = self.down16(x8)
        x32 = self.down32(x16)
        x16 = x16 + enlarge(x32 + self.whole(x32.mean((2, 3), keepdim=True)))
        logits = narrow(self.verdict(x8 + enlarge(self.up16(x16))).float(), _WRAP)
        too_close, right, gain = stretch(logits, log_error.shape[2] // logits.shape[2]).chunk(3, 1)
        return too_close, right - gain * (log_error + 3)
