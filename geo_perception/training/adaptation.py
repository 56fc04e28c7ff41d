"""Fine-tuning the student on a user's own frames, which have no truth.

Two things teach it: the cameras must agree at its estimate, and it must stay near what the starting student is sure of
after refinement. Every third step is a rendered scene, so that it forgets nothing and its confidence stays calibrated.
"""

import copy
import itertools
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import IterableDataset

from geo_perception.arrays import ByteArray
from geo_perception.atomic import write_text
from geo_perception.errors import InputError
from geo_perception.geometry import ErpGrid, Rig
from geo_perception.io.folders import FrameFiles
from geo_perception.io.recording import read_frames, spread_evenly
from geo_perception.omni.network.sphere import widen
from geo_perception.omni.network.student import Student
from geo_perception.scenes.stage import Dice
from geo_perception.training.judging import confidence_of, disagreement, judge
from geo_perception.training.options import RigOptions
from geo_perception.training.recorded import GAMMA, Viewer, as_shot
from geo_perception.training.rig_batches import RigBatches, Source
from geo_perception.training.rig_loss import area, compressed
from geo_perception.training.rig_task import RigTask, sheet
from geo_perception.training.task import Task
from geo_perception.training.views import Example, Shot

logger = logging.getLogger(__name__)

MIN_FRAMES = 3
HELD_OUT_ONE_IN, MAX_JUDGED = 5, 24
JUDGED_SCENES = 16
PHOTOMETRIC_WEIGHT = 1.0
SURE = 0.5  # the starting student's confidence from which its range is followed


def split(frames: Sequence[FrameFiles]) -> tuple[Sequence[FrameFiles], Sequence[FrameFiles]]:
    """Frames to learn from and to judge by. Those are the recording's end, as neighbouring frames are nearly alike."""
    if len(frames) < MIN_FRAMES:
        raise InputError(f"there are {len(frames)} frames; adapting needs at least {MIN_FRAMES}, and hundreds do best")
    held_out = max(len(frames) // HELD_OUT_ONE_IN, 1)
    return frames[:-held_out], spread_evenly(frames[-held_out:], MAX_JUDGED)


def as_recorded(shot: Shot) -> Example:
    return Example(widen(shot.light.float() ** (1 / GAMMA) * shot.masks), widen(shot.masks.float()), *shot[3:])


class Recording:
    """A source of shots from a rig's frames."""

    def __init__(self, rig: Rig, frames: Sequence[FrameFiles]) -> None:
        self.rig, self.frames = rig, frames
        self._viewers: dict[ErpGrid, Viewer] = {}

    def shot(self, files: FrameFiles, grid: ErpGrid) -> Shot:
        if grid not in self._viewers:
            self._viewers[grid] = Viewer(self.rig, grid)
        viewer, (frame,) = self._viewers[grid], read_frames([files], self.rig)
        return as_shot(*viewer(frame.images), viewer.offsets, torch.full((1, grid.height, grid.width), torch.nan))

    def __call__(self, dice: Dice, slots: int, grid: ErpGrid) -> Shot:
        return self.shot(dice.choice(self.frames), grid)


class Turns(IterableDataset[Example]):
    """Two batches of the user's, then a rendered one."""

    def __init__(self, own: RigBatches, rendered: RigBatches) -> None:
        self.own, self.rendered = own, rendered

    def __iter__(self) -> Iterator[Example]:
        own = iter(self.own)
        return map(next, itertools.cycle((own, own, iter(self.rendered))))


class Adaptation(Task):
    paces = RigTask.paces

    def __init__(
        self,
        student: Student,
        rig: Rig,
        frames: Sequence[FrameFiles],
        rendered: Source,
        options: RigOptions,
        recipe: dict[str, Any],
    ) -> None:
        super().__init__()
        learnt, self.held_out = split(frames)
        self.recording, self.grid = Recording(rig, learnt), ErpGrid(options.height, 2 * options.height)
        self.start = copy.deepcopy(student).eval().requires_grad_(False)
        self.rehearsal = RigTask(student, rendered, options, recipe)
        self.student, self.recipe = student, self.rehearsal.recipe
        for files, part in ((spread_evenly(learnt, MAX_JUDGED), "before the last"), (self.held_out, "in the last")):
            if not any(self.recording.shot(each, self.grid).masks.sum(0).max() > 1 for each in files):
                raise InputError(f"no two cameras see the same thing {part} fifth of the frames; run `omni` to see why")

    def batches(self, seed: str) -> Turns:
        own = RigBatches(self.recording, self.rehearsal.options, f"own {seed}", as_recorded)
        return Turns(own, self.rehearsal.batches(seed))

    def forward(self, batch: Example, step: int) -> dict[str, Tensor]:
        if not batch.inverse.isnan().all():
            return {"rendered": 0.5 * torch.stack(list(self.rehearsal(batch, step).values())).sum()}
        estimate, (anchor, confidence) = self.student.estimate(*batch[:3]), self.second_opinion(batch)
        unlike, seen = disagreement(estimate.inverse, batch)
        gap, weight = (compressed(estimate.inverse) - compressed(anchor)).abs(), area(estimate)
        return {
            "photometric": PHOTOMETRIC_WEIGHT * (weight * seen * confidence * unlike).mean(),
            "anchor": (weight * torch.where(confidence > SURE, 1, 0.3) * gap).mean(),
        }

    @torch.no_grad()
    def second_opinion(self, batch: Example) -> tuple[Tensor, Tensor]:
        """The starting student's range and confidence, made in a mirror so that its errors are other ones."""
        offsets = batch.offsets * batch.offsets.new_tensor([1, -1, 1])
        prediction = self.start(batch.images.flip(-1), batch.masks.flip(-1), offsets)
        return prediction.refined.inverse.flip(-1).clamp(min=0), confidence_of(prediction).flip(-1)

    def picture(self, batch: Example) -> ByteArray:
        """A held-out frame and its confidence, above its range before and now."""
        example = self.judged(self.held_out[0])
        before, now = (network(*example[:3]) for network in (self.start, self.student))
        return sheet(now.refined.colour, now.right.sigmoid(), before.refined.inverse, now.refined.inverse)

    def judged(self, files: FrameFiles) -> Example:
        device = next(self.parameters()).device
        return Example(*(x[None].to(device) for x in as_recorded(self.recording.shot(files, self.grid))))

    def save(self, folder: Path) -> None:
        """Nothing is offered before it has been judged."""

    def conclude(self, folder: Path) -> None:
        """Write the weights only if they are better."""
        device = next(self.parameters()).device
        rendered = itertools.islice(self.rehearsal.batches("judged"), JUDGED_SCENES)
        scenes = (Example(*(x.to(device) for x in batch)) for batch in rendered)
        verdict = judge(self.start, self.student, map(self.judged, self.held_out), scenes)
        if not verdict.objections:
            self.rehearsal.save(folder)
        report = {"kept": not verdict.objections, "objections": verdict.objections, **asdict(verdict)}
        write_text(folder / "adaptation.json", json.dumps(report, indent=1))
        logger.info("On %d held-out frames the mismatch went from %.4f to %.4f", verdict.frames, *verdict.mismatch)
        if verdict.objections:
            logger.info("No weights were written, as %s. Keep those that you have", " and ".join(verdict.objections))
        else:
            logger.info("Use the new weights with --weights %s", folder / "student.safetensors")
