"""Scores weights files, students' or teachers', on fixed rendered scenes with unseen textures and rigs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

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
COLUMNS = ("Mean", "Above 1, %", "Above 3, %", "Whole sphere", "Confident", "Read far, %", "Of obstacles, %")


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


def score(inverse: Tensor, confidence: Tensor, example: Example, unit_m: float) -> list[float]:
    """One scene's errors, in % of the nearest range's inverse. The last two are shares of the confident pixels."""
    truth, height = example.inverse[0], len(inverse)
    error = 100 * (inverse.clamp(0, 1) - truth).abs()
    seen = (narrow(example.masks).sum(0)[0] >= 2) & (truth <= 1)
    latitude = torch.tensor(ErpGrid(height, 2 * height).latitudes)[:, None].expand_as(truth)
    band = seen & (latitude.abs() < np.pi / 4)
    sphere = (error * latitude.cos())[seen].sum() / latitude.cos()[seen].sum()
    error, inverse, truth, confidence = (x[band] for x in (error, inverse, truth, confidence))
    confident = confidence.argsort(descending=True)[: round(CONFIDENT_SHARE * len(error))]
    obstacle = truth[confident] > unit_m / OBSTACLE_M
    missed = obstacle & (inverse * TOO_FAR < truth)[confident]
    shares = [100 * (error > 1), 100 * (error > 3), sphere, error[confident], missed, obstacle]
    return [float(x.double().mean()) for x in (error, *shares)]


def table(scores: dict[str, list[list[float]]]) -> str:
    """Means over the scenes, and the standard error of each mean error's difference from the first row's."""
    lines = [f"| Weights | {' | '.join(COLUMNS)} | Against the first, % |", "| --- " * (len(COLUMNS) + 2) + "|"]
    first = np.array(next(iter(scores.values())))[:, 0]
    for name, rows in scores.items():
        *means, missed, obstacles = np.mean(rows, 0)
        gaps = 100 * (np.array(rows)[:, 0] - first) / first.mean()
        cells = [f"{x:.2f}" for x in (*means, 100 * missed, 100 * missed / obstacles)]
        lines.append(f"| {name} | {' | '.join(cells)} | {gaps.mean():+.1f} ± {gaps.std() / len(gaps) ** 0.5:.1f} |")
    return "\n".join(lines)


def compare(networks: dict[str, Student], scenes: int, height: int, textures: Path | None) -> str:
    scores: dict[str, list[list[float]]] = {name: [] for name in networks}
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
