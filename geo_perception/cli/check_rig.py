"""`geo-perception check-rig`: how well a calibration fits its images, and the rotations that fit them best."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from geo_perception.arrays import ByteArray
from geo_perception.cli.flags import out_folder
from geo_perception.cli.rig_input import open_recording, rig_input
from geo_perception.errors import InputError
from geo_perception.io.recording import read_frames, spread_evenly
from geo_perception.omni import check
from geo_perception.omni.check.files import REFINED_RIG, write_check


@click.command()
@rig_input
@click.option(
    "--frames", type=click.IntRange(1, 64), default=8, show_default=True, help="How many to use, spread evenly"
)
@out_folder("out/check")
def check_rig(folder: Path, calibration: Path, masks: Path | None, frames: int, out: Path) -> None:
    """Measure how well a calibration fits its images, and refine it. INPUT holds one folder for each camera."""
    rig, files = open_recording(folder, calibration, masks)
    if (out / REFINED_RIG).resolve() == calibration.resolve():
        raise InputError(f"the check would replace {calibration}, which it is checking; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    files = spread_evenly(files, frames)
    faults: list[str] = []

    def images() -> Iterator[list[ByteArray | None]]:
        for frame in tqdm(read_frames(files, rig), total=len(files), unit="frame", disable=None, leave=False):
            faults.extend(f"frame {frame.name}: {fault}" for fault in frame.faults)
            yield frame.images
        click.echo("Comparing the cameras; the first time, this can take a minute")

    result = check.check_rig(rig, images())
    richest = int(np.bincount(result.matches.frames, minlength=1).argmax())
    [shown] = read_frames([files[richest]], rig)
    figures = write_check(out, result, shown.images, frames=[frame.name for frame in files], faults=faults)

    if faults:
        click.echo(f"Images left out: {len(faults)}, listed in check.json. The first is in {faults[0]}")
    for pair in figures["pairs"]:
        if pair["matches"]:
            click.echo(f"{' - '.join(pair['cameras'])}: {errors_in_words(pair)}")
    click.echo(f"Wrote check.json and the pictures to {out}")
    if not result.refined:
        raise InputError(". ".join(finding.message for finding in result.findings))
    click.echo(f"All pairs: {errors_in_words(figures)}; held out, {figures['held_out_error_deg']:.2f}°")
    for finding in result.findings:
        click.echo(f"Warning: {finding.message}")
    state = "has refined rotations" if result.changed else "has the same rotations, as none fit clearly better"
    click.echo(f"{'' if result.findings else 'The calibration fits. '}{out / REFINED_RIG} {state}")


def errors_in_words(figures: dict[str, Any]) -> str:
    refined = "" if figures["refined_error_deg"] is None else f", refined {figures['refined_error_deg']:.2f}°"
    return f"{figures['matches']} matches, epipolar error {figures['error_deg']:.2f}°{refined}"
