"""`geo-perception demo`: the rig pipeline on a rendered scene, scored against the exact range."""

import json
import logging
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from geo_perception.atomic import write_text
from geo_perception.cli.flags import flags_for, out_folder
from geo_perception.evaluation.range_metrics import score_range
from geo_perception.evaluation.report import write_range_report
from geo_perception.io import save_rig
from geo_perception.io.images import write_image
from geo_perception.omni import OmniDepth, OmniOptions
from geo_perception.omni.files import OUTPUTS, write_result
from geo_perception.scenes import KINDS, demo_rig, render_rig, scene_for

logger = logging.getLogger(__name__)


@click.command()
@click.option("--scene", type=click.Choice(KINDS), default="room", show_default=True)
@click.option("--seed", type=int, default=0, show_default=True, help="Another number gives another scene")
@out_folder("out/demo")
@flags_for(OmniOptions)
def demo(scene: str, seed: int, out: Path, **settings: Any) -> None:
    """Render a scene through four fisheye lenses, estimate its range, score it and write report.html."""
    rig = demo_rig()
    save_rig(rig, out / "input" / "rig.yaml")
    estimator = OmniDepth(rig, **settings)
    logger.info("Rendering the %s", scene)
    frame = render_rig(rig, scene_for(rig, seed, scene), estimator.grid.height)
    for camera, image in zip(rig.cameras, frame.images, strict=True):
        write_image(out / "input" / camera.name / "0.png", image)

    started = time.perf_counter()
    result = estimator(frame.images)
    seconds = time.perf_counter() - started
    score = score_range(result.range, frame.range, estimator.min_range_m)
    write_result(out, "0", result, estimator.min_range_m, OUTPUTS)
    write_text(out / "metrics.json", json.dumps({**asdict(score), "seconds": seconds}, indent=1))
    caption = f"A rendered {scene} (seed {seed}), estimated in {1000 * seconds:.0f} ms with {estimator.backend}."
    write_range_report(out / "report.html", caption, frame, result, score, estimator.min_range_m)
    click.echo(f"Median error {score.median_rel:.1%}, coverage {score.coverage:.0%}. Open {out / 'report.html'}")
