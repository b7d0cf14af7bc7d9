import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree

from pfnet_core import load_model
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.models.grjointnet.config import PAPER
from pfnet_core.models.grjointnet.network import GRJointNet
from pfnet_core.models.grjointnet.sparse import draw_sparse
from pfnet_core.models.labelling import generated_part_loss, part_loss
from pfnet_core.models.region import farthest_from
from pfnet_core.models.registry import default_recipe
from pfnet_core.taxonomy import UNLABELLED
from pfnet_core.training.batches import Batches
from pfnet_core.training.distributed import Team


@pytest.fixture(scope="module")
def grjointnet():
    return load_model("grjointnet", "cpu")


def test_the_published_size():
    with torch.device("meta"):
        network = GRJointNet(replace(PAPER, parts=4))
    del network.category  # the paper trains a network for each category
    assert network.parameter_count == 21_907_602


def test_the_published_loss_and_its_schedule(samples):
    small = replace(PAPER, channels=(2, 2, 2, 2), bottleneck=4, head_widths=(4,))
    network, recipe = GRJointNet(small), replace(default_recipe("grjointnet-paper"), batch_size=2)
    cloud, hole, truth = Batches([[*samples.values()]], network, recipe, Team(torch.device("cpu")))[
        0
    ]
    prediction = network(cloud, hole)
    terms = {epoch: network.loss(prediction, truth, epoch) for epoch in (0, 4, 5, 6, 7)}
    parts = [each["parts"].item() for each in terms.values()]
    assert parts[0] == parts[1] < parts[2] == parts[3] < parts[4]
    last = {name: term.item() for name, term in terms[7].items()}
    shape = last["sparse"] + last["dense"] + 0.1 * last["gridding"]
    assert last["loss"] == pytest.approx(0.8 * shape + 0.2 * (last["parts"] + last["category"]))
    assert [recipe.rate_at(0, 1, epoch) for epoch in (49, 50, 149)] == [1e-3, 5e-4, 5e-4]


def test_cross_entropy_takes_logits_and_only_the_categorys_own():
    """The published code takes a softmax first, which keeps the loss far from zero."""
    logits, backs = torch.zeros(1, 2, 50), torch.tensor([[12, 12]])
    logits[..., 0] = 99  # an aeroplane's body is no rival to a chair's four parts
    assert part_loss(logits, backs).item() == pytest.approx(math.log(4))
    logits[..., 12] = 30
    assert part_loss(logits, backs).item() < 1e-6
    assert part_loss(logits, torch.full((1, 2), UNLABELLED)).item() == 0


def test_a_generated_point_takes_the_nearest_true_points_label():
    truth, parts = torch.tensor([[[0.0, 0, 0], [1, 0, 0]]]), torch.tensor([[12, 14]])
    logits = 30 * torch.eye(50)[None, [14, 12]]
    assert generated_part_loss(logits, truth.flip(1) + 0.1, truth, parts) < 1e-6


def test_the_sparse_cloud_comes_from_heavy_cells_and_the_first_input_points():
    grid, chances, cloud = torch.ones(1, 4, 4, 4), torch.zeros(1, 27), torch.rand(1, 600, 3)
    chances[0, 0], chances[0, 26] = 1, 3
    (sparse,), (drawn,) = draw_sparse(grid, chances, cloud, grid_share=torch.tensor([0.25]))
    assert sparse[:128, 0].tolist() == [-0.5] * 32 + [0.5] * 96
    assert torch.equal(sparse[128:], cloud[0, :384])
    assert drawn.tolist() == [True] * 128 + [False] * 384


@pytest.mark.parametrize(("count", "expected"), [(None, 512), (100, 100), (700, 700)])
def test_the_result_is_the_children_of_the_filled_cells(grjointnet, chair, count, expected):
    result = grjointnet.complete(chair.partial, chair.hole, count=count)
    assert [level.shape for level in result.levels.values()] == [(512, 3), (2048, 3)]
    assert len(result.points) == expected
    filled = KDTree(chair.partial).query(result.levels["sparse"])[0] > 1e-5
    gaps, rows = KDTree(result.levels["dense"]).query(result.points)
    own = gaps == 0
    assert own.sum() >= 90
    assert filled[result.parents["dense"][rows[own]]].all()
    assert_array_equal(result.parts[own], result.level_parts["dense"][rows[own]])


def test_a_network_that_cannot_tell_gives_the_points_farthest_from_the_input():
    partial, complete = np.zeros((5, 3)), np.arange(2400.0).reshape(-1, 3)
    assert_array_equal(farthest_from(partial, complete, 100), np.arange(700, 800))
    assert len(farthest_from(partial, complete, None)) == 512


def test_the_grids_lie_in_the_callers_coordinates(grjointnet, chair):
    def moved(points):
        return 10 * points + 500

    grids = grjointnet.complete(moved(chair.partial), moved(chair.hole)).grids
    given, completed = ((grid.above(0.05) - 500) / 10 for grid in grids.values())
    assert Distances.between(given, chair.partial).to_truth.max() < 0.1
    missed = [
        Distances.between(each, chair.missing).errors.from_truth for each in (given, completed)
    ]
    assert missed[1] < missed[0] / 5
