"""On a grid of 4, the vertices lie at -0.75, -0.25, 0.25 and 0.75."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.autograd import gradcheck
from torch.testing import assert_close

from pfnet_core import ops
from pfnet_core.ops.gridding import EMPTY
from tests.strategies import seeds

DEVICES = {"cpu", ops.choose_device().type}
NUMBERED = torch.arange(1.0, 65).view(1, 1, 4, 4, 4)
"""Vertex [x, y, z] holds 1 + 16 x + 4 y + z."""


def scattered(seed, count, reach=0.7):
    generator = torch.Generator().manual_seed(seed)
    return reach * (2 * torch.rand(2, count, 3, dtype=torch.float64, generator=generator) - 1)


def occupied(grids):
    return (ops.cell_weights(grids)[0] >= EMPTY).nonzero().T


@pytest.mark.parametrize("device", DEVICES)
def test_gridding_by_hand(device):
    (grid,) = ops.gridding(torch.tensor([[[-0.625, 0.0, 0.25]]], device=device), 4).cpu()
    assert_close(grid[:2, 1:3, 2], torch.tensor([[0.375, 0.375], [0.125, 0.125]]))
    assert grid.sum() == 1


def test_a_vertex_takes_the_mean_over_its_points():
    pair = torch.tensor([[[-0.625, -0.75, -0.75], [-0.5, -0.75, -0.75]]])
    assert ops.gridding(pair, 4)[0, :2, 0, 0].tolist() == [0.625, 0.375]
    assert_close(ops.gridding(pair.repeat(1, 9, 1), 4), ops.gridding(pair, 4))


@pytest.mark.parametrize("device", DEVICES)
def test_gridding_reverse_by_hand(device):
    grid = torch.zeros(1, 4, 4, 4, device=device)
    grid[0, 0, 0, 3], grid[0, 1, 0, 3] = 1, 3
    cells = occupied(grid)
    assert cells.tolist() == [[2, 11]]
    assert ops.cell_weights(grid)[0, cells[0]].tolist() == [4, 3]
    expected = [[-0.375, -0.75, 0.75], [-0.25, -0.75, 0.75]]
    assert ops.gridding_reverse(grid, cells)[0].tolist() == expected


@pytest.mark.parametrize("device", DEVICES)
def test_cubic_features_by_hand(device):
    points = torch.tensor([[[-0.5, 0.0, 0.5], [0.9, -0.9, -0.9]]], device=device)
    inside, at_corner = ops.cubic_features(torch.cat([NUMBERED, -NUMBERED], 1).to(device), points)[
        0
    ]
    assert inside[::2].tolist() == [7, 8, 11, 12, 23, 24, 27, 28]
    assert_close(inside[1::2], -inside[::2])
    assert at_corner[::2].tolist() == [0, 0, 0, 49, 0, 0, 0, 0]


def test_the_gridding_loss_by_hand():
    first, second = torch.full((1, 1, 3), -0.75), torch.full((1, 1, 3), 0.25)
    assert ops.gridding_loss(first, second, 4).tolist() == [2 / 64]
    assert ops.gridding_loss(first, first, 4).tolist() == [0]


def test_gradients_match_finite_differences():
    clouds, others = scattered(0, 6).requires_grad_(), scattered(1, 6, reach=1.2)
    grids = torch.rand(2, 2, 3, 3, 3, dtype=torch.float64, generator=torch.manual_seed(0))
    grids.requires_grad_()
    assert gradcheck(lambda points: ops.gridding(points, 4), clouds)
    assert gradcheck(lambda points: ops.gridding_loss(points, others, 4), clouds)
    assert gradcheck(lambda g: ops.gridding_reverse(g[0], torch.tensor([[0, 5], [7, 2]])), grids)
    assert gradcheck(lambda g: ops.cubic_features(g, others), grids)
    assert gradcheck(lambda g: ops.grid_lookup(g, others), grids)


@given(seeds, st.integers(2, 9))
def test_a_batch_is_its_clouds_one_by_one_and_a_mirror_image_is_a_flip(seed, size):
    clouds = scattered(seed, 20, reach=1.2)
    grids = ops.gridding(clouds, size)
    assert_close(grids[1:], ops.gridding(clouds[1:], size))
    assert_close(grids.flip(3), ops.gridding(clouds * torch.tensor([1, 1, -1]), size))


# Each test below would catch one fault of the published code.


@given(st.floats(1, 1e30))
def test_points_outside_are_clamped_and_stay_out_of_the_next_cloud(far):
    clouds = torch.tensor([[[far, far, far]], [[-far, 0.25, far]]])
    assert ops.gridding(clouds, 4).nonzero().tolist() == [[0, 3, 3, 3], [1, 0, 2, 3]]
    both = NUMBERED.expand(2, -1, -1, -1, -1)
    assert ops.grid_lookup(both, clouds).flatten().tolist() == [64, 12]
    assert ops.cubic_features(both, clouds)[0].sum() == 64


@pytest.mark.parametrize("point", [(0.0, 0, 0), (0.5, -0.25, -0.25)])
def test_a_point_whose_coordinates_add_up_to_zero_is_not_padding(point):
    assert ops.gridding(torch.tensor([[point]]), 4).sum() == 1


@given(seeds, st.integers(4, 32))
def test_gridding_and_its_reverse_share_one_scale(seed, size):
    point = scattered(seed, 1)[:1]
    grid = ops.gridding(point, size)
    heaviest = ops.cell_weights(grid).argmax(dim=1, keepdim=True)
    assert_close(ops.gridding_reverse(grid, heaviest), point)


@given(seeds)
def test_the_lookup_reads_x_y_and_z_in_that_order(seed):
    points = scattered(seed, 30, reach=1.1)[:1]
    x, y, z = (4 * (points + 1) / 2).floor().clamp(0, 3).unbind(dim=2)
    assert_close(ops.grid_lookup(NUMBERED.double(), points)[..., 0], 1 + 16 * x + 4 * y + z)
    peak = ops.gridding(points[:, :1], 4)
    assert ops.grid_lookup(peak[:, None], points[:, :1]) == peak.max()
