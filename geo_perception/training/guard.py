"""Fits the student's guard, with the rest of the student frozen: `python -m geo_perception.training.guard`."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from geo_perception.geometry import ErpGrid
from geo_perception.io.images import IMAGE_SUFFIXES, read_image
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.deployed import load_student, save_student
from geo_perception.omni.network.guard import Guard
from geo_perception.scenes.textures import build_atlas
from geo_perception.training.guard_examples import IGNORED, guard_examples

Examples = dict[str, Tensor]

BATCH_PIXELS = 16 * 20 * 40  # of evidence: 16 examples of the fast preset, or 4 of the full size
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.1
DROPOUT = 0.1  # of whole channels of evidence, so that the guard leans on none of them


def loss_of(guard: Guard, batch: Examples) -> Tensor:
    """Cross-entropy of both verdicts, weighted towards the equator, where a pixel covers more of the sphere."""
    evidence, log_error = batch["evidence"].float(), batch["log_error"].float()
    if guard.training:
        usual = evidence.mean((0, 2, 3), keepdim=True)
        evidence = torch.where(torch.rand(*evidence.shape[:2], 1, 1) < DROPOUT, usual, evidence)
    area = 0.3 + torch.tensor(np.cos(ErpGrid(*log_error.shape[2:]).latitudes), dtype=torch.float32)[:, None]
    logits = guard(evidence.contiguous(memory_format=torch.channels_last), log_error, batch["mismatch"].float())
    losses = [
        F.binary_cross_entropy_with_logits(verdict, (labels == 1).float(), area * (labels != IGNORED))
        for verdict, labels in zip(logits, (batch["too_close"], batch["right"]), strict=True)
    ]
    return 2 * losses[0] + losses[1]


def batches(sets: list[Examples], steps: int) -> Iterator[Examples]:
    """Random batches, taking turns between the sets, each of which has one resolution."""
    for step in range(steps):
        examples = sets[step % len(sets)]
        count, _, height, width = examples["evidence"].shape
        chosen = torch.randint(count, (BATCH_PIXELS // (height * width),))
        yield {name: tensor[chosen] for name, tensor in examples.items()}


def fit_guard(sets: list[Examples], steps: int) -> Guard:
    torch.manual_seed(0)
    guard = Guard().train()
    optimiser = torch.optim.AdamW(guard.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for batch in tqdm(batches(sets, steps), "Fitting", steps, disable=None):
        optimiser.zero_grad()
        loss_of(guard, batch).backward()
        optimiser.step()
        schedule.step()
    return guard.eval()


@click.command(context_settings={"show_default": True})
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--weights", type=Path, default=PACKAGED_WEIGHTS, show_default=False, help="The student to start from")
@click.option("--textures", type=click.Path(exists=True, file_okay=False, path_type=Path), help="A folder of photos")
@click.option("--scenes", type=click.IntRange(5), default=1500, help="Every fifth is rendered at the full size")
@click.option("--steps", type=click.IntRange(20), default=12000)
def main(out: Path, weights: Path, textures: Path | None, scenes: int, steps: int) -> None:
    """Write the student, with a newly fitted guard, to OUT."""
    photos = [path for path in sorted(textures.iterdir()) if path.suffix.lower() in IMAGE_SUFFIXES] if textures else []
    atlas = build_atlas([read_image(path) for path in photos])
    by_preset: dict[str, list[dict[str, np.ndarray]]] = {"fast": [], "quality": []}
    for seed in tqdm(range(1, scenes + 1), "Rendering", disable=None):
        preset = "fast" if seed % 5 else "quality"
        by_preset[preset].append(guard_examples(seed, atlas, weights, preset))
    sets = [
        {name: torch.from_numpy(np.concatenate([row[name] for row in rows])) for name in rows[0]}
        for rows in by_preset.values()
    ]
    student = load_student(weights)
    student.guard = fit_guard(sets, steps)
    save_student(out, student)


if __name__ == "__main__":
    main()
