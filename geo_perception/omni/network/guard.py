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
EVIDENCE = 4 + 7 * NEAR_HYPOTHESES + HIDDEN + 9
_WRAP = 12  # columns at stride 8, about the U-Net's reach


def near_hypotheses(layout: Layout) -> Tensor:
    nearest = 1 / (NEAREST_RADII * layout.radius)
    return TOO_CLOSE + (nearest - TOO_CLOSE) * hypotheses(NEAR_HYPOTHESES, nearest)


def agreement(colour: Tensor, match: Tensor, seen: Tensor) -> Tensor:
    """Four cues from the cameras' samples."""
    by_colour, by_match = consensus(colour, seen, 1), consensus(match, seen, 1)
    cues = [torch.log(agreed.variance + 0.002) for agreed in (by_colour, by_match)]
    return torch.cat([*cues, by_match.correlation / (1 + by_match.correlation.abs()), by_match.cameras.clamp(max=4)], 1)


def explained(colour: Tensor, match: Tensor, seen: Tensor, mismatch: Tensor) -> Tensor:
    """For each camera, three measures from 0 to 1 of how well the others confirm what it sees, (B, N, 3, h, w)."""
    others = seen.sum(1, keepdim=True) - seen

    def likeness(own: Tensor, tolerance: float) -> Tensor:
        gap = own - seen * (own.sum(1, keepdim=True) - own) / others.clamp(min=0.1)
        return 1 / (1 + gap.square().mean(2, keepdim=True) / tolerance)

    detail = (1 - mismatch[:, None]).clamp(min=0).expand_as(seen)
    return torch.cat([likeness(colour, 0.03), likeness(match, 0.1), detail], 2) * seen * others.clamp(max=1)


def near_sweep(inverse: Tensor, mismatch: Tensor, colour: Tensor, features: Features, layout: Layout) -> list[Tensor]:
    """At stride 8: agreement at the estimate and at each near hypothesis, and which of those are seen to be empty.

    A near point is empty if any camera looks through it at something that the other cameras confirm.
    """
    rays, maps = (
        layout.rays(8, margin=False),
        [shrink(colour, 8), *(F.avg_pool2d(x, 2) for x in (features.match, features.mask))],
    )
    estimate_grid, near_grid = layout.project(rays, inverse), layout.project(rays, near_hypotheses(layout))
    colours, matches, seen = (layout.sample(x, estimate_grid) for x in maps)
    confirmed = widen(explained(colours, matches, seen, mismatch).flatten(0, 1), MARGIN // 8)
    # From a camera, the rig's centre is at the opposite offset; that carries the rig's map into the camera's view.
    back = layout._replace(offsets=-layout.offsets).project(layout.rays(8), widen(inverse, MARGIN // 8))
    empty = layout.sample(layout.sample(confirmed, back).flatten(0, 1) * maps[2], near_grid).amax(1)
    near = agreement(*(layout.sample(x, near_grid) for x in maps))
    return [agreement(colours, matches, seen), *(x.reshape(len(x), -1, *inverse.shape[2:]) for x in (near, empty))]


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
    maps = (refined.inverse, log_error, refined.residual, refined.mismatch, refined.baseline)
    inverse, error, residual, mismatch, baseline = (shrink(x, 8) for x in maps)
    inverse = inverse.clamp(0.0, TOO_CLOSE)
    coarse = torch.cat([hidden.float(), scores.amax(1, keepdim=True), scores.mean(1, keepdim=True)], 1)
    cues = [*near_sweep(inverse, mismatch, colour, features, layout), F.avg_pool2d(narrow(coarse, MARGIN // 4), 2)]
    cues += [inverse, torch.log(inverse + 0.02), error, residual.log(), mismatch, baseline.clamp(max=3)]
    return torch.cat([*cues, layout.radius.log().expand_as(inverse)], 1)


class Guard(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.BatchNorm2d(EVIDENCE), conv_bn(EVIDENCE, 48, 1), conv_bn(48, 32, 3))
        self.down16 = nn.Sequential(conv_bn(32, 48, 3, 2), conv_bn(48, 48, 3))
        self.down32 = nn.Sequential(conv_bn(48, 64, 3, 2), conv_bn(64, 64, 3), conv_bn(64, 48, 3))
        self.whole = nn.Conv2d(48, 48, 1)
        self.up16 = conv_bn(48, 32, 3)
        self.verdict = nn.Sequential(conv_bn(32, 32, 3), nn.Conv2d(32, 5, 1))

    def forward(self, evidence: Tensor, log_error: Tensor, mismatch: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of "too close" and of "right", at the size of the last two arguments, which give them their edges."""
        x8 = self.read(widen(precision_of(self, evidence), _WRAP))
        x16 = self.down16(x8)
        x32 = self.down32(x16)
        x16 = x16 + enlarge(x32 + self.whole(x32.mean((2, 3), keepdim=True)))
        logits = narrow(self.verdict(x8 + enlarge(self.up16(x16))).float(), _WRAP)
        too_close, by_mismatch, right, by_error, by_match = stretch(
            logits, log_error.shape[2] // logits.shape[2]
        ).chunk(5, 1)
        return too_close + by_mismatch * (mismatch - 0.7), right - by_error * (log_error + 3) - by_match * (
            mismatch - 0.7
        )
