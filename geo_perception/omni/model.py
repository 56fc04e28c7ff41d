"""The network as `runtime` sees it, for a number of cameras and a resolution. It is the same for every such rig."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid
from geo_perception.omni import network
from geo_perception.omni.options import OmniOptions
from geo_perception.omni.resampling import widened_rays
from geo_perception.runtime import Network
from geo_perception.runtime.cache import fingerprint
from geo_perception.runtime.weights import load_weights

if TYPE_CHECKING:
    from torch import nn

MAX_WEIGHTS_BYTES = 1 << 30
EXAMPLE_RANGE = 2.5


def student_network(cameras: int, options: OmniOptions) -> Network:
    weights = Path(options.weights).expanduser() if options.weights else network.PACKAGED_WEIGHTS
    if not weights.is_file() or weights.stat().st_size > MAX_WEIGHTS_BYTES:
        raise InputError(f"{weights} is not a weights file; expected a safetensors file under 1 GB")

    def build() -> "nn.Module":
        from geo_perception.omni.network.deployed import DeployedStudent
        from geo_perception.omni.network.storage import load_network

        return DeployedStudent(load_network(weights))

    sources = [*sorted(Path(network.__file__).parent.glob("*.py")), weights]
    role = "teacher" if "dino" in load_weights(weights, *network.MODELS.values())[1] else "student"
    name = f"{network.MODELS[role]}_{cameras}x{options.grid.height}"
    key = fingerprint(*(path.read_bytes() for path in sources))
    return Network(name, key, build, example_input(cameras, options.grid), outputs_agree)


def example_input(cameras: int, grid: ErpGrid) -> dict[str, Array]:
    """A ring of cameras in a patterned sphere whose radius is EXAMPLE_RANGE."""
    around = 2 * np.pi * np.arange(cameras) / cameras
    offsets = 0.4 * np.stack([np.cos(around), np.sin(around), 0 * around], 1).astype(np.float32)
    waves = np.random.default_rng(0).normal(0, grid.height / 30, (3, 12)).astype(np.float32)
    rays = widened_rays(grid).astype(np.float32)
    views = np.empty((cameras, 3, *rays.shape[:2]), np.uint8)
    for view, offset in zip(views, offsets, strict=True):
        ahead = rays @ offset
        distance = np.sqrt(ahead**2 + EXAMPLE_RANGE**2 - offset @ offset) - ahead
        view[:] = 128 + 10 * np.sin((offset + distance[..., None] * rays) @ waves).sum(2)
    limits = np.array([1, 1, 0], np.float32)
    return {"views": views, "masks": np.ones_like(views[:, :1]), "offsets": offsets, "limits": limits}


def outputs_agree(output: FloatArray, reference: FloatArray) -> bool:
    """Nine ranges in ten are within 3%, or are the same special value."""
    return bool(np.isclose(output[0], reference[0], rtol=0.03, equal_nan=True).mean() > 0.9)
