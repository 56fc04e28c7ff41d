"""Weights files: safetensors, with the model's name, its configuration and a format version in the metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from geo_perception.arrays import Array
from geo_perception.atomic import write_bytes
from geo_perception.errors import InputError

FORMAT_VERSION = 1


def save_weights(path: Path, tensors: Mapping[str, Array], model: str, config: Mapping[str, Any]) -> None:
    metadata = {"format_version": str(FORMAT_VERSION), "model": model, "config": json.dumps(config)}
    write_bytes(path, save({name: np.array(array, order="C") for name, array in tensors.items()}, metadata))


def load_weights(path: Path, *models: str) -> tuple[dict[str, Array], dict[str, Any]]:
    """The tensors and configuration of a file that holds one of `models`."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        config = dict(json.loads(metadata.get("config", "{}")))
    except (OSError, SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"cannot read {path} as safetensors weights: {error}") from error
    if metadata.get("model") not in models:
        raise InputError(f"{path} holds {metadata.get('model', 'an unnamed model')}; expected {' or '.join(models)}")
    if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
        raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}, so upgrade it")
    if broken := [name for name, array in tensors.items() if not np.isfinite(array).all()]:
        raise InputError(f"{path} has values that are not finite in {broken[0]}; its training diverged")
    return tensors, config
