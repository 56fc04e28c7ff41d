"""The student's and the teacher's weights files. A teacher's names its DINO, and holds everything else."""

from pathlib import Path

import torch
from torch import Tensor

from geo_perception.errors import InputError
from geo_perception.omni.network import MODELS
from geo_perception.omni.network.student import Student
from geo_perception.omni.network.teacher import Teacher
from geo_perception.runtime.weights import load_weights, save_weights

MAX_ITERATIONS = 16


def own_tensors(network: Student) -> dict[str, Tensor]:
    return {name: x for name, x in network.state_dict().items() if not name.startswith("encoder.dino.")}


def load_network(path: Path, *roles: str) -> Student:
    """A student or a teacher, whichever the file holds, unless `roles` asks for one."""
    tensors, config = load_weights(path, *(MODELS[role] for role in roles or MODELS))
    iterations = config.get("iterations")
    if not (isinstance(iterations, int) and 1 <= iterations <= MAX_ITERATIONS):
        raise InputError(f"{path} asks for {iterations!r} iterations; expected 1 to {MAX_ITERATIONS}")
    network = Teacher(str(config["dino"]), iterations) if "dino" in config else Student(iterations)
    shapes = {name: tuple(tensor.shape) for name, tensor in own_tensors(network).items()}
    if wrong := shapes.items() ^ {name: array.shape for name, array in tensors.items()}.items():
        raise InputError(
            f"{path} does not fit the {network.role}: {min(wrong)[0]} is missing, extra or of another shape"
        )
    network.load_state_dict({name: torch.from_numpy(array) for name, array in tensors.items()}, strict=False)
    return network.eval()


def save_network(path: Path, network: Student) -> None:
    """Kernels are stored in half precision, which halves the file and changes no result measurably."""
    tensors = {name: (x.half() if x.dim() > 1 else x).cpu().numpy() for name, x in own_tensors(network).items()}
    save_weights(path, tensors, MODELS[network.role], network.config)
