"""Scores the rig pipeline on rendered scenes, with and without intruders, and on real rigs with sparse truth."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from geo_perception.cli.flags import flags_for
from geo_perception.evaluation.range_metrics import RangeScore, score_points, score_range
from geo_perception.io import load_rig
from geo_perception.io.folders import rig_frames
from geo_perception.io.recording import read_frames
from geo_perception.omni import OmniDepth, OmniOptions
from geo_perception.scenes import demo_rig, render_rig, scene_for
from geo_perception.scenes.stage import Dice
from geo_perception.training.intruders import intruders

FIRST_SEED = 100_000  # beyond any that training draws
# Each real rig's calibration, and the nearest range that scales its index error.
REAL_RIGS = {"omnimvs_itbt/config.yaml": 0.5, "kaist_sphere/calibration.json": 0.5, "omnimvs_sunny/config.yaml": 1.65}


def row(name: str, score: RangeScore) -> str:
    return (
        f"| {name} | {score.coverage:.1%} | {score.index_mae:.2f} | {score.bad3_pct:.1f}% | "
        f"{score.median_rel:.2%} | {score.within_10_pct:.1f}% |"
    )


def real_rows(data: Path, options: OmniOptions) -> Iterator[str]:
    for calibration, min_range_m in REAL_RIGS.items():
        rig, folder = load_rig(data / calibration), (data / calibration).parent
        estimator = OmniDepth(rig, options)
        for k, frame in enumerate(read_frames(rig_frames(folder, rig), rig)):
            points, range_m = np.load(folder / f"frame{k}" / "reference.npz"), estimator(frame.images).range
            yield row(
                f"{folder.name} {k}", score_points(range_m, points["direction"], points["range_m"], min_range_m, 45)
            )


def rendered_rows(radius_m: float, scenes: int, options: OmniOptions) -> tuple[str, str]:
    """The mean score of clear scenes, and what becomes of the pixels of intruders in the same scenes."""
    rig = demo_rig(512, radius_m=radius_m)
    estimator, scores, clear, near = OmniDepth(rig, options), [], [], []
    nearest_m, height = estimator.min_range_m, estimator.grid.height
    for seed in range(FIRST_SEED, FIRST_SEED + scenes):
        scene = scene_for(rig, seed, None)
        frame = render_rig(rig, scene, height)
        clear.append(estimator(frame.images).range)
        scores.append(astuple(score_range(clear[-1], frame.range, nearest_m)))
        added = intruders(Dice(seed), scene, rig.centres, nearest_m).primitives
        frame = render_rig(rig, replace(scene, primitives=np.vstack([added, scene.primitives])), height)
        near.append(estimator(frame.images).range[frame.range < nearest_m] / nearest_m)
    name, everything = f"Rendered, radius {radius_m} m", np.concatenate(near)
    shares = (everything < 0, np.isnan(everything), (everything > 0) & (everything <= 2), everything > 2)
    missed = sum(bool(x.size and np.mean(x > 2) > 0.5) for x in near)
    cells = [
        *(f"{share.mean():.2%}" for share in shares),
        f"{missed} of {scenes}",
        f"{np.mean(np.stack(clear) < 0):.3%}",
    ]
    return row(name, RangeScore(*np.mean(scores, 0))), f"| {name} | {' | '.join(cells)} |"


@click.command(context_settings={"show_default": True})
@click.option("--data", type=Path, help="The folder of the real rigs, each with frame<K>/reference.npz")
@click.option("--scenes", default=24)
@flags_for(OmniOptions)
def main(data: Path | None, scenes: int, **settings: Any) -> None:
    options = OmniOptions(**settings)
    real = list(real_rows(data, options)) if data else []
    scores, intrusions = zip(*(rendered_rows(radius_m, scenes, options) for radius_m in (0.2, 0.06)), strict=True)
    print("| Frames | Coverage | Mean index error | Index error > 3 | Median range error | Within 10% |")
    print("| --- " * 6 + "|", *real, *scores, "", sep="\n")
    print("| Intruders | Too close | Unknown | Near | Far | Scenes mostly far | Too close in clear scenes |")
    print("| --- " * 7 + "|", *intrusions, sep="\n")


if __name__ == "__main__":
    main()
