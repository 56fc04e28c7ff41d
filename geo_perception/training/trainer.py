"""The one training loop: time-boxed, resumable, in mixed precision, on any number of processes."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from geo_perception.errors import InputError
from geo_perception.io.images import write_image
from geo_perception.training.checkpoint import Progress, resume, save_checkpoint
from geo_perception.training.curves import write_curves
from geo_perception.training.optimiser import Optimiser
from geo_perception.training.options import TrainOptions
from geo_perception.training.processes import Process, join
from geo_perception.training.task import Task

logger = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.safetensors"
REPORT_SECONDS = 60  # the most that a kill loses
MIN_REPORTS = 10
WARM_UP_STEPS = 40
MAX_BAD_STEPS = 20  # in a row


def train(task: Task, options: TrainOptions, out: Path) -> Progress:
    """Train into `out`, going on from its checkpoint if it has one."""
    with join() as process:
        return Run(task, options, out, process).finish()


class Run:
    def __init__(self, task: Task, options: TrainOptions, out: Path, process: Process) -> None:
        self.task, self.options, self.out, self.process = task.to(process.device), options, out, process
        self.optimiser = Optimiser(task, task.paces)
        recipe = {**task.recipe, **{k: v for k, v in asdict(options).items() if k not in ("workers", "precision")}}
        self.progress = resume(out / CHECKPOINT, task, self.optimiser, recipe)
        if process.agree(self.progress.step) != self.progress.step:
            raise InputError(f"{out} holds another checkpoint here than on the first machine; use a shared folder")
        self.losses: dict[str, list[Tensor]] = defaultdict(list)  # since the last report

    @property
    def share_done(self) -> float:
        by_steps = self.progress.step / self.options.steps if self.options.steps else 0
        return min(max(self.progress.seconds / (60 * self.options.minutes), by_steps), 1)

    @property
    def rate(self) -> float:
        rate = self.options.rate + (self.options.final_rate - self.options.rate) * self.share_done
        return rate * min(max((self.progress.step + 1) / WARM_UP_STEPS, 10 * self.share_done), 1)

    def finish(self) -> Progress:
        progress, process, first = self.progress, self.process, self.process.rank == 0
        if progress.step and first:
            logger.info("Resuming at step %d, with %.0f%% done", progress.step, 100 * self.share_done)
        # A resumed run draws new data, rather than what it has seen.
        batches = self.task.batches(f"{self.options.seed} {process.rank} {progress.step}")
        loader = iter(
            DataLoader(batches, None, num_workers=self.options.workers, pin_memory=process.device.type == "cuda")
        )
        model, started, bad_steps = process.shared(self.task), time.monotonic() - progress.seconds, 0
        if first and not progress.step:  # claims the folder, and fails now if it can't be written
            save_checkpoint(self.out / CHECKPOINT, self.task, self.optimiser, progress)
        reported_s, reported_share = progress.seconds, self.share_done
        with tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}{postfix}", disable=None if first else True) as bar:
            while self.share_done < 1:
                batch = self.fetch(loader)
                bad_steps = 0 if self.learn(model, batch) else bad_steps + 1
                if bad_steps == MAX_BAD_STEPS:
                    raise InputError(f"training diverged at step {progress.step}; start again with a lower --rate")
                progress.step, progress.seconds = progress.step + 1, process.agree(time.monotonic() - started)
                bar.set_postfix_str(f"step {progress.step}", refresh=False)
                bar.update(self.share_done - bar.n)
                due = (
                    progress.seconds > reported_s + REPORT_SECONDS or self.share_done > reported_share + 1 / MIN_REPORTS
                )
                if first and (due or self.share_done == 1):
                    with bar.external_write_mode():
                        self.report(batch)
                    reported_s, reported_share = progress.seconds, self.share_done
        if first:
            logger.info("Finished after %d steps; see %s", progress.step, self.out)
            self.task.conclude(self.out)
        return progress

    def fetch(self, loader: Iterator[Any]) -> Any:
        try:
            batch = next(loader)
        except InputError as error:  # a worker's comes with its traceback in front
            raise InputError(str(error).rpartition("InputError: ")[2].strip()) from error
        return batch._make(x.to(self.process.device, non_blocking=True) for x in batch)

    def learn(self, model: torch.nn.Module, batch: Any) -> bool:
        mixed = self.options.precision == "auto" and self.process.has_bfloat16
        with torch.autocast(self.process.device.type, torch.bfloat16, enabled=mixed):
            losses = model(batch, self.progress.step)
        torch.stack(list(losses.values())).sum().backward()
        if learnt := self.optimiser.step(self.rate):
            for name, loss in losses.items():
                self.losses[name].append(loss.detach())
        return learnt

    def report(self, batch: Any) -> None:
        """The checkpoint comes last: a run that it calls finished has written everything."""
        progress, means = self.progress, {name: float(torch.stack(x).mean()) for name, x in self.losses.items()}
        self.losses.clear()
        progress.history.append({"step": progress.step, "minutes": progress.seconds / 60, **means})
        listed = ", ".join(f"{name} {mean:.4f}" for name, mean in means.items())
        logger.info("Step %d, %.1f min: %s", progress.step, progress.seconds / 60, listed)
        self.task.save(self.out)
        write_curves(self.out, progress.history)
        with torch.no_grad():
            write_image(self.out / "sample.png", self.task.picture(batch))
        save_checkpoint(self.out / CHECKPOINT, self.task, self.optimiser, progress)
