"""All that a killed run needs to go on, in one safetensors file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from geo_perception.errors import InputError
from geo_perception.runtime.weights import load_weights, save_weights
from geo_perception.training.optimiser import Optimiser
from geo_perception.training.task import Task

MODEL = "checkpoint"


@dataclass
class Progress:
    recipe: dict[str, Any]
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)  # step, minutes and the mean of each loss


def save_checkpoint(path: Path, task: Task, optimiser: Optimiser, progress: Progress) -> None:
    tensors: dict[str, torch.Tensor] = {f"task.{name}": p for name, p in task.named_parameters() if p.requires_grad}
    tensors |= {f"optimiser.{name}": x for name, x in optimiser.state().items()}
    save_weights(path, {name: x.detach().cpu().numpy() for name, x in tensors.items()}, MODEL, asdict(progress))


def resume(path: Path, task: Task, optimiser: Optimiser, recipe: dict[str, Any]) -> Progress:
    """Load the checkpoint, if there is one. Other runs and other weights are refused, rather than overwritten."""
    if not path.exists():
        if others := sorted(path.parent.glob("*.safetensors")):
            raise InputError(f"{others[0]} is not from a run that can be resumed; choose another --out")
        return Progress(recipe)
    arrays, config = load_weights(path, MODEL)
    progress = Progress(**config)
    for name in sorted(recipe.keys() | progress.recipe.keys()):
        if (then := progress.recipe.get(name)) != (now := recipe.get(name)):
            raise InputError(
                f"{path.parent} holds a run whose {name} is {then}, not {now}; "
                "repeat its options to resume it, or choose another --out"
            )

    def part(prefix: str) -> dict[str, torch.Tensor]:
        return {name.removeprefix(prefix): torch.from_numpy(x) for name, x in arrays.items() if name.startswith(prefix)}

    task.load_state_dict(part("task."), strict=False)
    optimiser.load(part("optimiser."))
    return progress
