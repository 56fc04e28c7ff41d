"""What the trainer needs to know of a model and its data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.utils.data import IterableDataset

from geo_perception.arrays import ByteArray


class Task(nn.Module, ABC):
    """Its parameters that require a gradient are trained, and are all that a checkpoint holds of it."""

    paces: ClassVar[Mapping[str, float]] = {}  # see `Optimiser`
    recipe: dict[str, Any]  # JSON that tells this task from another; a checkpoint resumes only the same

    @abstractmethod
    def batches(self, seed: str) -> IterableDataset[Any]:
        """Endless batches, each a named tuple of tensors."""

    @abstractmethod
    def forward(self, batch: Any, step: int) -> dict[str, Tensor]:
        """Named losses, whose sum is minimised."""

    @abstractmethod
    def picture(self, batch: Any) -> ByteArray:
        """What the model makes of a batch."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the weights as users load them."""

    def conclude(self, folder: Path) -> None:
        """Called once the run has ended, in the first process alone."""
