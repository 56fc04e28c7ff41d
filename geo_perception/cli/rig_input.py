"""The input of every command that reads a rig's recording: INPUT, --calibration and --masks."""

from collections.abc import Callable
from pathlib import Path

import click

from geo_perception.geometry import Rig
from geo_perception.io import load_rig, with_masks
from geo_perception.io.folders import FrameFiles, rig_frames
from geo_perception.io.recording import check_sizes


def rig_input(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments `folder`, `calibration` and `masks`, which `open_recording` takes."""
    flags = (
        click.argument("folder", metavar="INPUT", type=click.Path(exists=True, file_okay=False, path_type=Path)),
        click.option("--calibration", required=True, type=Path, metavar="FILE", help="The rig's calibration"),
        click.option("--masks", type=Path, metavar="DIRECTORY", help="Masks of the robot's body, as <camera>.png"),
    )
    for flag in reversed(flags):
        command = flag(command)
    return command


def open_recording(folder: Path, calibration: Path, masks: Path | None) -> tuple[Rig, list[FrameFiles]]:
    """The rig with all its masks, and the files of each frame. Images of another size than its own are refused."""
    rig = with_masks(load_rig(calibration, masks), folder)
    files = rig_frames(folder, rig)
    check_sizes(files, rig)
    return rig, files
