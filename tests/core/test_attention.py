import numpy as np
import pytest
import torch
from torch.testing import assert_close

from pfnet_core import Crop
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.models.attention.blocks import Block, mirrored


def test_each_head_weighs_points_by_their_distance():
    torch.manual_seed(0)
    block, points, plane = Block(32), torch.rand(1, 9, 3) - 0.5, torch.tensor([0.1])
    for layer in (block.query, block.key_value):
        torch.nn.init.zeros_(layer.weight), torch.nn.init.zeros_(layer.bias)
    found = []
    block.out.register_forward_pre_hook(lambda _, given: found.append(given[0].view(9, 4, 8)))
    block(torch.randn(1, 9, 32), points, plane)
    for head, sharpness in enumerate(block.log_sharpness.exp()):
        others = (mirrored(points, plane) if head == 3 else points)[0]
        weights = (-sharpness * torch.cdist(points[0], others).square()).softmax(dim=1)
        assert_close(found[0][:, head, 4:7], 8 * (weights @ others - points[0]), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("size", "share"), [(1000, 0.4), (40_000, 0.15), (40_000, 0.4)])
def test_a_matching_count_is_about_what_was_removed(model, size, share):
    rng = np.random.default_rng(0)
    turns, heights = rng.uniform(0, 2 * np.pi, size), rng.uniform(-0.7, 0.7, size)
    tube = np.column_stack([0.6 * np.cos(turns), heights, 0.6 * np.sin(turns)])
    partial, missing = Crop((0, 0, 1), round(share * size)).split(tube)
    result = model.complete(partial, missing.mean(axis=0), count="match")
    assert len(result.points) == pytest.approx(len(missing), rel=0.3)
    assert Distances.between(result.points, missing).errors.total < 8
