"""`geo-perception evaluate omni`: 360° range on the OmniMVS test splits."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from geo_perception.atomic import write_text
from geo_perception.cli.flags import flags_for, out_folder
from geo_perception.evaluation.range_metrics import completed, mean_score, score_points
from geo_perception.geometry import pose_from_rpy
from geo_perception.io.calibration.fields import located
from geo_perception.io.omnimvs import open_dataset
from geo_perception.omni import OmniDepth, OmniOptions
from geo_perception.omni.estimator import NEAREST_RADII

PAPER_COLUMNS = {">1": "bad1_pct", ">3": "bad3_pct", ">5": "bad5_pct", "MAE": "index_mae", "RMS": "index_rms"}


@click.command()
@click.argument("folder", metavar="DATASET", type=click.Path(exists=True, file_okay=False, path_type=Path))
@out_folder("out/evaluate")
@flags_for(OmniOptions, "preset", "backend", "weights", "threads")
def omni(folder: Path, out: Path, **settings: Any) -> None:
    """Score 360° range on the test split of OmniThings, OmniHouse, Sunny, Cloudy or Sunset, as the papers do."""
    dataset = open_dataset(folder, "test")
    out.mkdir(parents=True, exist_ok=True)
    nearest_m = max(dataset.min_range_m, NEAREST_RADII * dataset.rig.radius_m)
    # The papers score every pixel, and a doubtful range is a better answer than a neighbour's.
    options = OmniOptions(min_range_m=nearest_m, min_confidence=0.0, **settings)
    # Turned by half a pixel, our columns fall on the truth's. Otherwise every edge would be off.
    turn = pose_from_rpy((0, 0, 0), (0, 0, math.pi / options.grid.width))
    estimator = OmniDepth(dataset.rig.mounted(turn @ dataset.rig.rig_from_camera[0]), options)
    everywhere, answered = [], []
    for index in tqdm(range(len(dataset)), unit="frame", disable=None, leave=False):
        directions, truth_m = dataset.scored_points(index)
        truth, range_m = (directions @ turn[:3, :3].T, truth_m), estimator(dataset.images(index)).range
        with located(f"frame {dataset.numbers[index]}"):
            everywhere.append(score_points(completed(range_m, nearest_m), *truth, dataset.min_range_m))
            answered.append(score_points(range_m, *truth, dataset.min_range_m))

    papers, *frames = (
        {column: getattr(score, name) for column, name in PAPER_COLUMNS.items()}
        for score in (mean_score(everywhere), *everywhere)
    )
    as_answered = mean_score(answered)
    metrics = {
        "dataset": dataset.name,
        "frames": len(dataset),
        "published_frames": dataset.published,
        "min_range_m": dataset.min_range_m,
        "options": {**asdict(options), "backend": estimator.backend},
        "papers": papers,
        "coverage": as_answered.coverage,
        "answered": asdict(as_answered),
        "per_frame": dict(zip(dataset.numbers, frames, strict=True)),
    }
    write_text(out / "metrics.json", json.dumps(metrics, indent=1))
    figures = ", ".join(f"{column} {value:.2f}" for column, value in papers.items())
    click.echo(f"{dataset.name}, {len(dataset)} of {dataset.published} test frames: {figures}")
    click.echo(f"{as_answered.coverage:.1%} had a range before gaps were filled. Wrote {out / 'metrics.json'}")
