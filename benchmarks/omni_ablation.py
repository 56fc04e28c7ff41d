"""Grows teachers from one student, each without one part, trains them on the same scenes, and scores them."""

from functools import partial
from pathlib import Path

import click
import torch
from omni_weights import compare

from geo_perception.io.textures import read_textures
from geo_perception.omni.network import DEFAULT_DINO, PACKAGED_WEIGHTS
from geo_perception.omni.network.storage import load_network
from geo_perception.omni.network.teacher import Teacher, grown
from geo_perception.scenes.textures import build_atlas
from geo_perception.training.options import RigOptions, TrainOptions
from geo_perception.training.rig_batches import rendered
from geo_perception.training.rig_task import RigTask
from geo_perception.training.trainer import train

USUAL_INVERSE = 0.25


def without_dino(teacher: Teacher) -> None:
    dino = teacher.encoder.dino
    dino.forward = lambda images: images.new_zeros(len(images), dino.channels, 1, 1)


def with_static_context(teacher: Teacher) -> None:
    """Both streams are fused on one sphere, rather than at the current range."""
    teacher.update.fuse.register_forward_pre_hook(lambda _, x: (x[0], torch.full_like(x[1], USUAL_INVERSE), *x[2:]))


def without_volume(teacher: Teacher) -> None:
    """Its U-Net is left with only where the cameras overlap."""
    sweep = teacher.volume.sweep
    teacher.volume.sweep = lambda *x: sweep(*x) * (torch.arange(8, device=x[1].offsets.device) >= 6).view(8, 1, 1, 1)


VARIANTS = {
    "whole": lambda teacher: None,
    "static context": with_static_context,
    "no consensus volume": without_volume,
    "no DINO": without_dino,
}


@click.command(context_settings={"show_default": True})
@click.option("--weights", type=Path, default=PACKAGED_WEIGHTS, show_default=False)
@click.option("--textures", type=Path, help="Photographs to train on")
@click.option("--held-out", type=Path, help="Photographs to score on")
@click.option("--steps", default=200)
@click.option("--scenes", default=100)
@click.option("--height", default=160)
@click.option("--out", type=Path, default="out/ablation")
def main(
    weights: Path, textures: Path | None, held_out: Path | None, steps: int, scenes: int, height: int, out: Path
) -> None:
    source, teachers = partial(rendered, build_atlas(read_textures(textures) if textures else ()), 0.3), {}
    for name, change in VARIANTS.items():
        torch.manual_seed(0)
        change(teacher := grown(load_network(weights), DEFAULT_DINO))
        task = RigTask(teacher, source, RigOptions(height, half_size_share=0, guard_share=0), {})
        train(task, TrainOptions(minutes=10_000, steps=steps, rate=3e-4, workers=0), out / name)
        teachers[name] = teacher.cpu()
    print(compare(teachers, scenes, height, held_out))


if __name__ == "__main__":
    main()
