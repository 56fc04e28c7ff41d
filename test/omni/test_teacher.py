"""The teacher, with small DINOs of each family that have random weights."""

import numpy as np
import pytest
import torch

from geo_perception.errors import InputError
from geo_perception.evaluation.range_metrics import score_range
from geo_perception.geometry import ErpGrid
from geo_perception.omni import OmniDepth
from geo_perception.omni.model import example_input
from geo_perception.omni.network import PACKAGED_WEIGHTS
from geo_perception.omni.network.dino import PATCH_ROWS, Dino
from geo_perception.omni.network.storage import load_network, save_network
from geo_perception.omni.network.teacher import grown


@pytest.fixture(scope="module")
def inputs():
    views, masks, offsets, _ = (torch.tensor(x).float()[None] for x in example_input(3, ErpGrid(64, 128)).values())
    return views / 255, masks, offsets


@pytest.fixture(scope="module")
def teacher(small_dino):
    """Nothing in it is zero any more."""
    torch.manual_seed(0)
    teacher = grown(load_network(PACKAGED_WEIGHTS), small_dino())
    for p in teacher.parameters():
        if not p.any():
            torch.nn.init.normal_(p, 0, 0.01)
    return teacher


@pytest.mark.parametrize("family", ["vit", "dinov2", "dinov2_with_registers", "dinov3_vit"])
def test_each_dino_family_gives_patches_in_their_places(small_dino, family):
    dino, images = Dino(small_dino(family)), torch.full((2, 3, 160, 320), 0.5)
    images[1, :, 32:48, 240:256] = 1
    plain, marked = dino(images)
    assert plain.shape == (dino.channels, PATCH_ROWS, 2 * PATCH_ROWS)
    assert divmod(int((plain - marked).norm(dim=0).argmax()), 2 * PATCH_ROWS) == (2, 15)


def test_a_new_teacher_starts_where_its_student_is(small_dino, inputs):
    student = load_network(PACKAGED_WEIGHTS)
    own, taught = (x.estimate(*inputs).steps for x in (student, grown(student, small_dino())))
    torch.testing.assert_close(taught[: len(own)], own)
    assert len(taught) > len(own)


def test_every_part_but_the_dino_and_the_guard_learns_from_the_range(teacher, inputs):
    estimate = teacher.estimate(*inputs)
    (estimate.inverse + estimate.log_error + estimate.scores.square().mean()).mean().backward()
    idle = {name for name, p in teacher.named_parameters() if p.grad is None or not p.grad.any()}
    assert idle == {name for name, _ in teacher.named_parameters() if name.startswith(("guard.", "encoder.dino."))}


def test_the_order_of_the_cameras_does_not_matter(teacher, inputs):
    swapped = teacher.estimate(*(x[:, [2, 0, 1]] for x in inputs)).inverse
    torch.testing.assert_close(swapped, teacher.estimate(*inputs).inverse, atol=1e-3, rtol=0)


def test_a_saved_teacher_runs_through_omni_depth_in_torch_and_as_a_graph(teacher, ring, room, tmp_path):
    save_network(path := tmp_path / "teacher.safetensors", teacher)
    eager, graph = (
        OmniDepth(ring, preset="fast", weights=str(path), backend=name)(room.images).range for name in ("torch", "auto")
    )
    assert score_range(graph, room.range, 0.48).median_rel < 0.06
    assert np.isclose(graph, eager, rtol=0.03, equal_nan=True).mean() > 0.9


def test_a_dino_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(InputError, match=f"cannot load the DINO model {tmp_path}"):
        Dino(str(tmp_path))
