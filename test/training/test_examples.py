"""Rendered examples and their variations agree with their own truth."""

import itertools
from functools import partial

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from geo_perception.geometry import ErpGrid
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.storage import load_network
from geo_perception.scenes.rig_views import procedural_atlas
from geo_perception.scenes.stage import Dice
from geo_perception.training.judging import disagreement
from geo_perception.training.options import RigOptions
from geo_perception.training.rig_batches import RigBatches, rendered
from geo_perception.training.rig_loss import range_losses
from geo_perception.training.views import expose, render_shot, vary, with_body

GRID = ErpGrid(96, 192)


@pytest.fixture(scope="module")
def shots():
    return [render_shot(Dice(seed), procedural_atlas(), 4, GRID, 0.5) for seed in range(2000, 2004)]


@pytest.mark.parametrize("seed", range(4))
def test_varied_views_match_best_at_their_true_range(shots, seed):
    torch.manual_seed(seed)
    dice = Dice(seed)
    batch = default_collate([expose(vary(dice, shot)) for shot in shots])
    found = [disagreement(scale * batch.inverse, batch) for scale in (0.8, 1, 1.2)]
    far, true, near = (unlike[found[1][1]].mean() for unlike, _ in found)
    assert true < min(far, near)


def test_intruders_come_inside_the_unit(shots):
    crowded = [render_shot(Dice(seed), procedural_atlas(), 4, GRID, 0.5, True) for seed in range(2000, 2004)]
    assert sum(clear.inverse.max() <= 1 < near.inverse.max() for clear, near in zip(shots, crowded, strict=True)) >= 3


def test_a_body_hides_what_is_below_and_nothing_else(shots):
    shot = shots[0]._replace(masks=torch.ones_like(shots[0].masks))
    covered = with_body(Dice(0), shot)
    assert (covered.inverse[:, -1] > 1).float().mean() > 0.9
    assert not torch.equal(covered.light[..., -1, :], shot.light[..., -1, :])
    assert torch.equal(covered.light[..., :48, :], shot.light[..., :48, :])
    assert torch.equal(covered.inverse[:, :48], shot.inverse[:, :48])


def test_the_loss_is_least_at_the_truth_and_ignores_pixels_without_one(shots):
    torch.manual_seed(0)
    batch = default_collate([expose(shots[0])])
    estimate = load_network(PACKAGED_WEIGHTS).estimate(*batch[:3])
    assert range_losses(estimate._replace(inverse=batch.inverse), batch.inverse)["range"] == 0
    holed, inverse = batch.inverse.clone(), estimate.inverse.detach().requires_grad_()
    holed[..., :40, :] = torch.nan
    losses = range_losses(estimate._replace(inverse=inverse), holed)
    sum(losses.values()).backward()
    assert inverse.grad[..., :40, :].abs().max() == 0 < inverse.grad[..., 40:, :].abs().max()


def test_processes_draw_other_scenes_of_the_same_sizes():
    options = RigOptions(height=64, reuse=2)
    first, again, other = (
        list(itertools.islice(RigBatches(partial(rendered, procedural_atlas(), 0.3), options, seed), 6))
        for seed in "aab"
    )
    assert [x.images.shape for x in first] == [x.images.shape for x in other]
    assert {x.images.shape[3] for x in first} == {32, 64}
    assert all(torch.equal(a.images, b.images) for a, b in zip(first, again, strict=True))
    assert not any(np.allclose(a.inverse, b.inverse) for a, b in zip(first, other, strict=True))
