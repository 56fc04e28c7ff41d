"""`geo-perception export` and `build-engine`: the network for other runtimes, and ahead of time."""

from pathlib import Path
from typing import Any

import click

from geo_perception.atomic import write_bytes
from geo_perception.cli.flags import flags_for, out_folder
from geo_perception.geometry.rig import MAX_CAMERAS, MIN_CAMERAS
from geo_perception.io import load_rig
from geo_perception.omni import OmniOptions
from geo_perception.omni.model import student_network
from geo_perception.runtime import Network, engine
from geo_perception.runtime.backends import has_gpu
from geo_perception.runtime.export import onnx_graph
from geo_perception.runtime.network import Precision

calibration_flag = click.option("--calibration", type=Path, metavar="FILE", help="Count the cameras in this rig")
cameras_flag = click.option("--cameras", type=click.IntRange(MIN_CAMERAS, MAX_CAMERAS), default=4, show_default=True)


def chosen_network(calibration: Path | None, cameras: int, **settings: Any) -> Network:
    return student_network(len(load_rig(calibration).cameras) if calibration else cameras, OmniOptions(**settings))


def write(path: Path, content: bytes) -> None:
    write_bytes(path, content)
    click.echo(f"Wrote {path}")


@click.command()
@calibration_flag
@cameras_flag
@click.option("--precision", type=click.Choice(["float32", "float16"]), default="float32", show_default=True)
@out_folder("out")
@flags_for(OmniOptions, "preset", "weights")
def export(precision: Precision, out: Path, **choice: Any) -> None:
    """Write the network as ONNX. One graph serves every rig with this number of cameras."""
    network = chosen_network(**choice)
    write(out / f"{network.name}_{precision}.onnx", onnx_graph(network, precision))


@click.command()
@calibration_flag
@cameras_flag
@out_folder("out")
@flags_for(OmniOptions, "preset", "weights")
def build_engine(out: Path, **choice: Any) -> None:
    """Build the network's TensorRT engine, check it against ONNX Runtime, and cache it for the node."""
    network = chosen_network(**choice)
    if has_gpu():
        from geo_perception.runtime.tensorrt_runner import TensorRtRunner

        serialised = TensorRtRunner(network).engine
    else:
        engine.tensorrt()  # say that it is missing before the export, not after
        serialised = engine.build_engine(onnx_graph(network, "float16"))
        click.echo("There is no GPU here, so the engine is neither checked nor cached")
    write(out / f"{network.name}.engine", serialised)
