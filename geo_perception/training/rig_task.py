"""Training the rig network, student or teacher, on views with true range."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from geo_perception.arrays import ByteArray
from geo_perception.omni.network.storage import save_network
from geo_perception.omni.network.student import Estimate, Student, examine
from geo_perception.omni.preview import colour_range
from geo_perception.training.options import RigOptions
from geo_perception.training.rig_batches import RigBatches, Source
from geo_perception.training.rig_loss import guard_loss, range_losses
from geo_perception.training.task import Task
from geo_perception.training.views import Example

GOLDEN = 0.618034  # its multiples spread evenly, whatever share of them is taken


class RigTask(Task):
    """Batch norms keep their statistics: a batch of one or two scenes has no useful ones of its own."""

    # The pretrained trunk, and layers that no norm follows, learn more slowly.
    paces: ClassVar[Mapping[str, float]] = {
        "trunk": 0.35,
        **dict.fromkeys(("match", "context", "fine", "score", "start", "deform", "keep", "reset", "candidate"), 0.5),
    }

    def __init__(self, network: Student, source: Source, options: RigOptions, recipe: dict[str, Any]) -> None:
        super().__init__()
        self.network, self.source, self.options = network.eval(), source, options
        self.recipe = {**recipe, **asdict(options)}
        if options.learn == "guard":
            network.requires_grad_(False).guard.requires_grad_(True)

    def batches(self, seed: str) -> RigBatches:
        return RigBatches(self.source, self.options, seed)

    def forward(self, batch: Example, step: int) -> dict[str, Tensor]:
        estimate = self.network.estimate(batch.images, batch.masks, batch.offsets)
        losses = self.losses(estimate, batch)
        if step * GOLDEN % 1 < self.options.guard_share:
            with torch.no_grad():  # so the guard can't bend what it judges
                refined, evidence = examine(estimate)
            too_close, right = self.network.guard(evidence, estimate.log_error.detach(), refined.mismatch)
            losses["guard"] = guard_loss(estimate, refined, too_close, right, batch.inverse)
        return losses

    def losses(self, estimate: Estimate, batch: Example) -> dict[str, Tensor]:
        return range_losses(estimate, batch.inverse)

    def picture(self, batch: Example) -> ByteArray:
        """The first scene and its confidence, above the true and the estimated range."""
        prediction = self.network(*(x[:1] for x in batch[:3]))
        return sheet(prediction.refined.colour, prediction.right.sigmoid(), batch.inverse, prediction.refined.inverse)

    def save(self, folder: Path) -> None:
        save_network(folder / f"{self.network.role}.safetensors", self.network)


def sheet(colour: Tensor, grey: Tensor, *inverses: Tensor) -> ByteArray:
    """The first of each batch, two by two."""
    top = [(255 * x[0].expand(3, -1, -1)).byte().permute(1, 2, 0).cpu().numpy() for x in (colour, grey)]
    bottom = [colour_range((1 / x[0, 0].clamp(min=0)).cpu().numpy(), 1) for x in inverses]
    return np.vstack([np.hstack(top), np.hstack(bottom)])
