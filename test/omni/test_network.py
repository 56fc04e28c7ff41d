import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from geo_perception.geometry import ErpGrid
from geo_perception.omni import OmniOptions
from geo_perception.omni.model import EXAMPLE_RANGE, student_network
from geo_perception.omni.network import MARGIN
from geo_perception.omni.network.consensus import consensus, consensus_at
from geo_perception.omni.network.layers import conv_bn, shrink, stretch
from geo_perception.omni.network.refinement import refine, without_slip
from geo_perception.omni.network.sphere import Layout

NETWORK = student_network(4, OmniOptions("fast"))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_projection_lands_where_the_erp_grid_says():
    grid, layout, inverse = ErpGrid(32, 64), Layout(0.25 * torch.randn(1, 3, 3), 32), torch.rand(1, 1, 32, 64)
    normalised = layout.project(layout.rays(1, margin=False), inverse).numpy()
    pixels = (normalised + 1) / 2 * (64 + 2 * MARGIN, 32) - 0.5 - (MARGIN, 0)
    points = grid.rays / inverse[0, 0, ..., None].numpy() - layout.offsets[0, :, None, None].numpy()
    np.testing.assert_allclose(pixels, grid.project(points), atol=1e-3)


def test_consensus_is_the_variance_and_pairwise_correlation_of_the_cameras_that_see():
    features, seen = torch.randn(1, 4, 6, 1, 1), torch.tensor([1.0, 0, 1, 1]).view(1, 4, 1, 1, 1)
    agreed, visible = consensus(features * seen, seen, 1), features[0, [0, 2, 3]].flatten(1)
    pairs = [(a * b).mean() for a, b in itertools.combinations(visible, 2)]
    assert agreed.variance.item() == pytest.approx(visible.var(0).mean().item(), rel=1e-4)
    assert agreed.correlation.item() == pytest.approx(np.mean(pairs), rel=1e-4)


def test_resizing_by_matrices_equals_torchs_own():
    x = torch.rand(2, 3, 8, 12)
    torch.testing.assert_close(stretch(x, 4), F.interpolate(x, scale_factor=4, mode="bilinear"))
    torch.testing.assert_close(shrink(x, 4), F.avg_pool2d(x, 4))


def test_refinement_takes_back_a_third_of_a_small_error():
    views, masks, offsets, _ = (torch.from_numpy(x).float() for x in NETWORK.example.values())
    start, grey = torch.full((1, 1, 160, 320), 1 / EXAMPLE_RANGE + 0.01), views[:, :1] / 255
    refined = refine(start, torch.full_like(start, -2), views / 255, grey, masks, Layout(offsets[None], 160))
    assert (refined.inverse - 1 / EXAMPLE_RANGE)[..., 40:120, :].abs().median() < 0.0067


@pytest.mark.parametrize("baseline", [(0, 0.2, 0), (0, 0, 0.2)])
def test_a_shift_across_the_epipolar_lines_is_removed_and_one_along_them_is_kept(baseline):
    layout, seen = Layout(torch.tensor([[baseline, (0, 0, 0)]]).float(), 128), torch.ones(1, 2, 1, 128, 256)
    detail = 6 * F.avg_pool2d(F.avg_pool2d(torch.randn(1, 1, 128, 256), 3, 1, 1), 3, 1, 1)

    def left_after(axis):
        level = torch.stack([detail, detail.lerp(detail.roll(1, axis), 0.3)], 1)
        before, after = (
            x.diff(dim=1)[..., 52:76, 116:140] for x in (level, without_slip(level, seen, seen.sum(1), layout))
        )
        return float((after * before).sum() / before.square().sum())

    along, across = (3, 2) if baseline[1] else (2, 3)  # straight ahead
    assert abs(left_after(across)) < 0.3
    assert left_after(along) > 0.9


def test_half_precision_agrees_with_single():
    inputs = [torch.from_numpy(x) for x in NETWORK.example.values()]
    half, single = (NETWORK.module(precision)(*inputs).numpy() for precision in ("float16", "float32"))
    assert NETWORK.agree(half, single)
    assert np.median(single[0]) == pytest.approx(EXAMPLE_RANGE, rel=0.02)


def test_a_frame_needs_nothing_from_the_host():
    """A CUDA graph can hold no upload and no read-back. On the meta device, a read-back raises."""
    touched = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            output = function(*args, **(kwargs or {}))
            tensors = [x for x in tree_leaves((args, kwargs, output)) if isinstance(x, torch.Tensor)]
            touched.append({x.device.type for x in tensors})
            return output

    module, inputs = (
        NETWORK.module("float16").to("meta"),
        [torch.tensor(x).to("meta") for x in NETWORK.example.values()],
    )
    with Watch():
        module(*inputs)
    assert set().union(*touched) == {"meta"}


@pytest.mark.parametrize(("channels", "groups"), [(16, 4), (8, 2)])
def test_the_fused_consensus_and_its_gradient_equal_the_plain_ones(channels, groups):
    layout, masks = Layout(torch.zeros(2, 3, 3), 8), (torch.rand(6, 1, 8, 12) > 0.3).float()
    maps, grid = torch.randn(6, channels, 8, 12, requires_grad=True), 2.2 * torch.rand(6, 9, 7, 2) - 1.1
    fused = torch.cat(consensus_at(grid, maps * masks, masks, layout, groups), 1)
    plain = torch.cat(consensus(layout.sample(maps * masks, grid), layout.sample(masks, grid), groups), 1)
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)
    pull = torch.randn_like(plain)
    torch.testing.assert_close(*(torch.autograd.grad(x, maps, pull) for x in (fused, plain)), atol=1e-3, rtol=1e-3)


def test_a_scaled_kernel_equals_a_batch_norm():
    block, x = conv_bn(8, 8, 3, 2, 8).eval(), torch.randn(2, 8, 6, 6)
    for tensor in (block[1].weight, block[1].bias, block[1].running_mean, block[1].running_var):
        torch.nn.init.uniform_(tensor, 0.5, 2)
    torch.testing.assert_close(block(x), torch.nn.Sequential(*block)(x))


def test_mixed_precision_leaves_geometry_alone():
    x = torch.rand(1, 1, 8, 8)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = shrink(stretch(x, 2), 4)
    assert torch.equal(mixed, shrink(stretch(x, 2), 4))
