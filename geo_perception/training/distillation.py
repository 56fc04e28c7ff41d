"""Teaching the student from a teacher's features and output, beside the truth."""

from typing import Any

import torch
from torch import Tensor, nn

from geo_perception.omni.network.student import Estimate, Student
from geo_perception.training.options import RigOptions
from geo_perception.training.rig_batches import Source
from geo_perception.training.rig_loss import compressed, weights
from geo_perception.training.rig_task import RigTask
from geo_perception.training.views import Example

STREAMS = {"match": 16, "context": 16, "semantic": 32}
FEATURE_WEIGHT, OUTPUT_WEIGHT = 0.2, 0.5


class Distillation(RigTask):
    def __init__(
        self, student: Student, teacher: Student, source: Source, options: RigOptions, recipe: dict[str, Any]
    ) -> None:
        super().__init__(student, source, options, recipe)
        self.teacher = teacher.eval().requires_grad_(False)
        # The two may hold the same knowledge in other channels.
        self.adapters = nn.ModuleDict({name: nn.Conv2d(n, n, 1, bias=False) for name, n in STREAMS.items()})
        for kernel in self.adapters.parameters():
            nn.init.dirac_(kernel)

    def losses(self, estimate: Estimate, batch: Example) -> dict[str, Tensor]:
        taught = self.teacher.estimate(batch.images, batch.masks, batch.offsets)
        gaps = []
        for name, adapter in self.adapters.items():
            own, target = adapter(getattr(estimate.features, name)), getattr(taught.features, name)
            gaps.append((own - target).square().mean() / (target.square().mean() + 1e-6))
        # Where there is no truth, the teacher's output is all that the student has.
        weight = weights(estimate, taught.inverse)
        output = (weight * (compressed(estimate.inverse) - compressed(taught.inverse)).abs()).mean()
        taught_losses = {"features": FEATURE_WEIGHT * torch.stack(gaps).mean(), "teacher": OUTPUT_WEIGHT * output}
        return {**super().losses(estimate, batch), **taught_losses}
