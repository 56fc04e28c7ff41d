"""Runs `adapt` on a rendered recording, and scores its held-out end against the truth, which `adapt` never sees."""

import subprocess
import sys
from pathlib import Path

import click

from geo_perception.evaluation.range_metrics import mean_score, score_range
from geo_perception.io import save_rig
from geo_perception.io.images import write_image
from geo_perception.io.textures import read_textures
from geo_perception.omni import OmniDepth
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.scenes import Clip, demo_rig, scene_for
from geo_perception.scenes.textures import build_atlas

FRAMES, HELD_OUT = 30, 6


@click.command(context_settings={"show_default": True})
@click.option("--weights", type=Path, default=PACKAGED_WEIGHTS, show_default=False)
@click.option("--textures", type=Path, help="Photographs that training never saw")
@click.option("--seed", default=300_000)
@click.option("--steps", default=200)
@click.option("--out", type=Path, default="out/adaptation")
def main(weights: Path, textures: Path | None, seed: int, steps: int, out: Path) -> None:
    """A walk through a hall, for the `fast` preset."""
    rig, atlas = demo_rig(400), build_atlas(read_textures(textures) if textures else (), seed=1)
    clip, held_out = Clip(scene_for(rig, seed, "hall", atlas), rig, frames=FRAMES, rate_hz=1, seed=seed), []
    save_rig(rig, out / "input/rig.yaml")
    for index, frame in enumerate(clip):
        for camera, view in zip(rig.cameras, frame.views, strict=True):
            write_image(out / "input" / camera.name / f"{index}.png", view.image)
        held_out += [(index, [view.image for view in frame.views])] * (index >= FRAMES - HELD_OUT)
    arguments = [out / "input", "--calibration", out / "input/rig.yaml", "--weights", weights, "--out", out / "adapted"]
    arguments += ["--height", 160, "--steps", steps, "--minutes", 1000]
    subprocess.run([sys.executable, "-m", "geo_perception.cli", "adapt", *map(str, arguments)], check=True)

    print("| Weights | Coverage | Mean index error | Median range error |", "| --- " * 4 + "|", sep="\n")
    for name, path in (("Before", weights), ("After", out / "adapted/student.safetensors")):
        if path.exists():
            estimator = OmniDepth(rig, preset="fast", backend="torch", weights=str(path))
            ranges = [(estimator(images).range, clip.true_range(k, estimator.grid)) for k, images in held_out]
            score = mean_score([score_range(*pair, estimator.min_range_m) for pair in ranges])
            print(f"| {name} | {score.coverage:.1%} | {score.index_mae:.2f} | {score.median_rel:.2%} |")


if __name__ == "__main__":
    main()
