"""The one trainer, on a small task whose answer is known."""

import json
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch.utils.data import IterableDataset

from geo_perception.errors import InputError
from geo_perception.runtime.weights import load_weights
from geo_perception.training.optimiser import Optimiser
from geo_perception.training.options import TrainOptions
from geo_perception.training.task import Task
from geo_perception.training.trainer import train

KERNEL = 0.1 * torch.randn(8, 8, 3, 3, generator=torch.Generator().manual_seed(0))


class Pair(NamedTuple):
    x: torch.Tensor
    y: torch.Tensor


class Pairs(IterableDataset):
    def __iter__(self):
        x = torch.randn(4, 8, 12, 12, generator=torch.Generator().manual_seed(1))
        while True:
            yield Pair(x, torch.conv2d(x, KERNEL))


class Fit(Task):
    def __init__(self, dies_at=None, spoilt=()):
        super().__init__()
        torch.manual_seed(2)
        self.layer, self.narrow = torch.nn.Conv2d(8, 8, 3), torch.nn.Conv2d(8, 2, 3)  # for Muon, and for Adam
        self.recipe, self.dies_at, self.spoilt = {}, dies_at, spoilt

    def batches(self, seed):
        return Pairs()

    def forward(self, batch, step):
        if step == self.dies_at:
            raise KeyboardInterrupt
        gaps = torch.cat([self.layer(batch.x) - batch.y, self.narrow(batch.x) - batch.y[:, :2]], 1)
        return {"square": gaps.square().mean() * (torch.nan if step in self.spoilt else 1)}

    def picture(self, batch):
        return np.zeros((4, 4), np.uint8)

    def save(self, folder):
        (folder / "weights").write_text(str(self.layer.weight.sum().item()))


def options(**changes):
    return TrainOptions(**{"steps": 12, "rate": 0.03, "workers": 0, **changes})


def test_it_finds_the_kernel_and_reports(tmp_path):
    task = Fit()
    train(task, options(steps=150), tmp_path)
    assert (task.layer.weight - KERNEL).abs().max() < 0.03
    history = json.loads((tmp_path / "losses.json").read_text())
    assert history[-1]["step"] == 150
    assert history[-1]["square"] < 0.02 * history[0]["square"]
    assert {"losses.png", "sample.png", "weights"} < {path.name for path in tmp_path.iterdir()}


def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    whole, resumed = Fit(), Fit()
    train(whole, options(), tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(Fit(dies_at=7), options(), tmp_path / "broken")
    assert 0 < load_weights(tmp_path / "broken/checkpoint.safetensors", "checkpoint")[1]["step"] <= 7
    train(resumed, options(), tmp_path / "broken")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())


def test_the_time_box_ends_a_run_and_is_not_granted_twice(tmp_path):
    first = train(Fit(), options(steps=0, minutes=0.005), tmp_path)
    assert first.seconds >= 0.3
    assert train(Fit(), options(steps=0, minutes=0.005), tmp_path).step == first.step


def test_another_run_is_not_overwritten(tmp_path):
    train(Fit(), options(steps=1), tmp_path)
    with pytest.raises(InputError, match=r"whose rate is 0\.03, not 0\.01"):
        train(Fit(), options(steps=1, rate=0.01), tmp_path)
    (tmp_path / "checkpoint.safetensors").rename(tmp_path / "student.safetensors")
    with pytest.raises(InputError, match="choose another --out"):
        train(Fit(), options(steps=1), tmp_path)


def test_a_step_that_is_not_finite_is_skipped_and_many_end_the_run(tmp_path):
    task = Fit(spoilt={1})
    train(task, options(steps=3), tmp_path / "one")
    assert task.layer.weight.isfinite().all()
    with pytest.raises(InputError, match="diverged"):
        train(Fit(spoilt=range(1, 1000)), options(steps=1000), tmp_path / "many")


def test_a_workers_complaint_arrives_as_its_one_line(tmp_path):
    class Unreadable(IterableDataset):
        def __iter__(self):
            yield from ()
            raise InputError("7.png can't be read")

    task = Fit()
    task.batches = lambda seed: Unreadable()
    with pytest.raises(InputError, match=r"^7\.png can't be read$"):
        train(task, options(workers=1), tmp_path)


def test_paces_scale_the_steps_of_the_parameters_that_they_name():
    def moved(paces):
        task = Fit()
        before, optimiser = task.layer.weight.detach().clone(), Optimiser(task, paces)
        task(next(iter(Pairs())), 0)["square"].backward()
        optimiser.step(0.01)
        return (task.layer.weight - before).norm().item()

    assert moved({"layer": 0.25}) == pytest.approx(0.25 * moved({"narrow": 0.25}), rel=0.01)
