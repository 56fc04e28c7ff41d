"""The student: features, consensus volume, recurrent re-projection, upsampling, refinement and guard."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.omni.network.encoder import Encoder, Features, Views, normalise
from geo_perception.omni.network.guard import TOO_CLOSE, Guard, gather_evidence
from geo_perception.omni.network.layers import conv, full_precision, precision_of
from geo_perception.omni.network.refinement import Refined, refine
from geo_perception.omni.network.sphere import Layout, narrow
from geo_perception.omni.network.update import HIDDEN, Update
from geo_perception.omni.network.volume import HYPOTHESES, Volume, hypotheses


class Estimate(NamedTuple):
    inverse: Tensor  # (B, 1, H, W)
    log_error: Tensor  # (B, 1, H, W), the log of the expected |error| of log(inverse range + ERROR_OFFSET)
    steps: list[Tensor]  # the volume's inverse range and each update's, at stride 4 and with margins
    scores: Tensor
    hidden: Tensor
    features: Features
    views: Views
    layout: Layout


class Prediction(NamedTuple):
    refined: Refined
    too_close: Tensor  # (B, 1, H, W) logits
    right: Tensor  # (B, 1, H, W) logits


class Upsample(nn.Module):
    """Convex 4x upsampling, with the error estimate from the same features."""

    def __init__(self) -> None:
        super().__init__()
        self.body = conv(HIDDEN + 32, 64)
        self.shares = nn.Conv2d(64, 9 * 16, 1)
        self.log_error = nn.Conv2d(64, 16, 1)

    def forward(self, hidden: Tensor, appearance: Tensor, inverse: Tensor) -> tuple[Tensor, Tensor]:
        height, width = inverse.shape[2:]
        x = self.body(torch.cat([hidden, precision_of(self, appearance)], 1))
        shares = self.shares(x).float().unflatten(1, (9, 16)).softmax(1)
        padded = F.pad(inverse, (1, 1, 1, 1), mode="replicate")
        around = torch.stack([padded[:, :, i : i + height, j : j + width] for i in range(3) for j in range(3)], 1)
        return F.pixel_shuffle((shares * around).sum(1), 4), F.pixel_shuffle(self.log_error(x).float(), 4)


class Student(nn.Module):
    role = "student"

    def __init__(self, iterations: int = 3) -> None:
        super().__init__()
        self.iterations = iterations
        self.config: dict[str, int | str] = {"iterations": iterations}
        self.encoder = Encoder()
        self.volume = Volume()
        self.start = nn.Conv2d(HYPOTHESES, HIDDEN, 1)
        self.update = Update()
        self.upsample = Upsample()
        self.guard = Guard()

    def estimate(self, images: Tensor, masks: Tensor, offsets: Tensor) -> Estimate:
        """images (B, N, 3, H, 2H + margins) RGB in 0..1, masks (B, N, 1, H, 2H + margins), offsets (B, N, 3).

        H is a multiple of 32. Camera order does not matter, and a camera whose mask is empty is ignored.
        """
        views = normalise(images.flatten(0, 1), masks.flatten(0, 1))
        layout = Layout(offsets, images.shape[3])
        features = self.encoder(views)
        scores = self.volume(features, layout)
        chance = scores.softmax(1)
        belief = (chance + 1e-4).sqrt() * 2
        steps = [(chance * hypotheses(HYPOTHESES, chance)).sum(1, keepdim=True)]
        hidden = torch.tanh(self.start(precision_of(self, belief)))
        for iteration in range(self.iterations):
            inverse = steps[-1].detach().clamp(0.0, TOO_CLOSE)
            hidden, inverse, appearance = self.update(hidden, inverse, belief, features, layout, iteration == 0)
            steps.append(inverse)
        inverse, log_error = (narrow(x) for x in self.upsample(hidden, appearance, steps[-1]))
        return Estimate(inverse, log_error, steps, scores, hidden, features, views, layout)

    def forward(self, images: Tensor, masks: Tensor, offsets: Tensor) -> Prediction:
        estimate = self.estimate(images, masks, offsets)
        refined, evidence = examine(estimate)
        return Prediction(refined, *self.guard(evidence, estimate.log_error, refined.mismatch))


def examine(estimate: Estimate) -> tuple[Refined, Tensor]:
    """The stages that have no weights: the refined range, and the evidence that the guard reads."""
    inverse, log_error, _, scores, hidden, features, views, layout = estimate
    with full_precision(inverse):
        refined = refine(inverse, log_error, views.images, views.grey, views.masks, layout)
        return refined, gather_evidence(refined, log_error, scores, hidden, views.colour, features, layout)
