"""Scores weights files, students' or teachers', on fixed rendered scenes with unseen textures and rigs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from geo_perception.geometry import ErpGrid
from geo_perception.io.textures import read_textures
from geo_perception.omni.network.deployed import interpret
from geo_perception.omni.network.sphere import narrow
from geo_perception.omni.network.storage import load_network
from geo_perception.omni.network.student import Student
from geo_perception.runtime.memory import channels_last
from geo_perception.scenes.stage import Dice
from geo_perception.scenes.textures import build_atlas
from geo_perception.training.views import UNITS_M, Example, expose, render_shot

CONFIDENT_SHARE = 0.8
OBSTACLE_M, TOO_FAR = 3, 1.25
SAMPLED = 10_000  # pixels of each scene
# The last two are of the most confident pixels: of all scenes together / of each scene.
COLUMNS = ("Mean", "Change, %", "Above 3, %", "Whole sphere", "Confident, x mean", "Read far, %")


class Score(NamedTuple):
    """One scene. Errors are in % of the nearest range's inverse, within 45° of the horizon."""

    mean: float
    above_3: float
    whole_sphere: float
    pixels: np.ndarray  # (SAMPLED, 3): confidence, error, and whether an obstacle is read as too far


def held_out(scenes: int, height: int, textures: Path | None, name: str = "test") -> Iterator[tuple[Example, float]]:
    """Examples and their units in metres. Training draws neither these seeds nor these procedural textures."""
    atlas, grid = build_atlas(read_textures(textures) if textures else (), seed=1), ErpGrid(height, 2 * height)
    for index in range(scenes):
        dice = Dice(f"{name} {index}")
        torch.manual_seed(dice.getrandbits(32))
        unit_m = dice.log(*UNITS_M)
        yield expose(render_shot(dice, atlas, 6 if index % 10 == 9 else 4, grid, unit_m)), unit_m


@torch.no_grad()
def predict(network: Student, example: Example) -> tuple[Tensor, Tensor]:
    """Inverse range at every pixel, so that no network gains by abstaining, and the confidence that users get."""
    prediction = network(*(x[None] for x in example[:3]))
    return prediction.refined.inverse[0, 0], interpret(prediction, example.offsets, torch.tensor([1.0, 1, 0]))[1]


def score(inverse: Tensor, confidence: Tensor, example: Example, unit_m: float) -> Score:
    truth, height = example.inverse[0], len(inverse)
    error = 100 * (inverse.clamp(0, 1) - truth).abs()
    seen = (narrow(example.masks).sum(0)[0] >= 2) & (truth <= 1)
    latitude = torch.tensor(ErpGrid(height, 2 * height).latitudes)[:, None].expand_as(truth)
    band = seen & (latitude.abs() < np.pi / 4)
    sphere = (error * latitude.cos())[seen].sum() / latitude.cos()[seen].sum()
    read_far = (truth > unit_m / OBSTACLE_M) & (inverse * TOO_FAR < truth)
    pixels = torch.stack([confidence, error, read_far], 2)[band].numpy()
    sample = np.random.default_rng(0).choice(pixels, SAMPLED)
    return Score(float(error[band].mean()), float(100 * (error[band] > 3).float().mean()), float(sphere), sample)


def confident(pixels: np.ndarray) -> np.ndarray:
    """The mean error and the share read far, of the most confident."""
    return pixels[np.argsort(-pixels[:, 0])[: round(CONFIDENT_SHARE * len(pixels))], 1:].mean(0)


def table(scores: dict[str, list[Score]]) -> str:
    """Means over the scenes. The change is against the first row, with its standard error."""
    lines = [f"| Weights | {' | '.join(COLUMNS)} |", "| --- " * (len(COLUMNS) + 1) + "|"]
    first = np.array([scene.mean for scene in next(iter(scores.values()))])
    for name, scenes in scores.items():
        mean, above_3, sphere = np.mean([scene[:3] for scene in scenes], 0)
        gaps = 100 * (np.array([scene.mean for scene in scenes]) - first) / first.mean()
        pooled = confident(np.vstack([scene.pixels for scene in scenes]))
        each = np.mean([confident(scene.pixels) for scene in scenes], 0)
        cells = [f"{mean:.3f}", f"{gaps.mean():+.1f} ± {gaps.std() / len(gaps) ** 0.5:.1f}", f"{above_3:.1f}"]
        cells += [f"{sphere:.2f}", f"{pooled[0] / mean:.2f} / {each[0] / mean:.2f}"]
        lines.append(f"| {name} | {' | '.join(cells)} | {100 * pooled[1]:.2f} / {100 * each[1]:.2f} |")
    return "\n".join(lines)


def compare(networks: dict[str, Student], scenes: int, height: int, textures: Path | None) -> str:
    scores: dict[str, list[Score]] = {name: [] for name in networks}
    for network in networks.values():
        channels_last(network)
    for example, unit_m in tqdm(held_out(scenes, height, textures), total=scenes, disable=None, leave=False):
        for name, network in networks.items():
            scores[name].append(score(*predict(network, example), example, unit_m))
    return table(scores)


@click.command(context_settings={"show_default": True})
@click.argument("weights", nargs=-1, required=True, type=Path)
@click.option("--textures", type=Path, help="Photographs that training never saw")
@click.option("--scenes", default=200)
@click.option("--height", default=320)
def main(weights: Sequence[Path], textures: Path | None, scenes: int, height: int) -> None:
    print(compare({str(path): load_network(path) for path in weights}, scenes, height, textures))


if __name__ == "__main__":
    main()
