"""`geo-perception omni`: a folder of rig images to range."""

import json
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from geo_perception.atomic import write_text
from geo_perception.cli.flags import flags_for, out_folder
from geo_perception.cli.rig_input import open_recording, rig_input
from geo_perception.errors import InputError
from geo_perception.io.recording import Frame, read_frames
from geo_perception.omni import OmniDepth, OmniOptions
from geo_perception.omni.files import OUTPUTS, write_result

LISTED = 5  # troubled frames named on the terminal; summary.json has them all


@click.command()
@rig_input
@click.option("--only", multiple=True, type=click.Choice(OUTPUTS), help="Write just this output; may be repeated")
@out_folder("out")
@flags_for(OmniOptions)
def omni(folder: Path, calibration: Path, masks: Path | None, only: Sequence[str], out: Path, **settings: Any) -> None:
    """Turn a fisheye rig's images into 360° range. INPUT holds one folder of images for each camera."""
    options = OmniOptions(**settings)
    rig, files = open_recording(folder, calibration, masks)
    out.mkdir(parents=True, exist_ok=True)
    estimator, started = OmniDepth(rig, options), time.perf_counter()
    frames = tqdm(read_frames(files, rig), total=len(files), unit="frame", disable=None, leave=False)
    rows = process(estimator, frames, out, only or OUTPUTS)
    summary = {"backend": estimator.backend, "min_range_m": estimator.min_range_m, "frames": rows}
    write_text(out / "summary.json", json.dumps(summary, indent=1))

    known = np.mean([row["known"] for row in rows])
    click.echo(f"Wrote {len(rows)} frames to {out} in {time.perf_counter() - started:.1f} s; {known:.0%} has a range")
    if blind := listed(rows, "blind"):
        click.echo(f"Missing, black or covered cameras were left out of {blind}")
    if faults := listed(rows, "faults"):
        raise InputError(f"every frame was processed, but with images lacking from {faults}")


def process(estimator: OmniDepth, frames: Iterable[Frame], out: Path, wanted: Sequence[str]) -> list[dict[str, Any]]:
    """Write each frame's files while the next is estimated, and return the summary's rows."""
    rows = []
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(lambda: None)
        for frame in frames:
            result = estimator(frame.images)
            writing.result()
            writing = writer.submit(write_result, out, frame.name, result, estimator.min_range_m, wanted)
            known = round(float(np.mean(~np.isnan(result.range))), 4)
            rows.append({"name": frame.name, "known": known, "blind": result.blind, "faults": frame.faults})
        writing.result()
    return rows


def listed(rows: list[dict[str, Any]], trouble: str) -> str:
    frames = [f"frame {row['name']} ({', '.join(row[trouble])})" for row in rows if row[trouble]]
    more = [f"{len(frames) - LISTED} more in summary.json"] if len(frames) > LISTED else []
    return ", ".join(frames[:LISTED] + more)
