"""Between points and grids: GRNet's operations, in plain torch on every device.

A grid has N vertices a side, indexed [x, y, z], at the centres of the N^3 equal cubes that fill
[-1, 1]^3. Every operation here uses that mapping, and clamps the points that lie outside.
"""

from itertools import product

import torch
from torch import Tensor
from torch.nn.functional import pad

from pfnet_core.ops.clouds import check_clouds
from pfnet_core.ops.farthest import gather_points
from pfnet_core.ops.graphs import constant

EMPTY = 1e-6
"""A cell whose vertices weigh less than this together holds no point."""

_CORNERS = tuple(product((0, 1), repeat=3))


def gridding(clouds: Tensor, size: int) -> Tensor:
    """(B, N, N, N): at each vertex, the mean trilinear weight of the points in its eight cells.

    The mean, unlike the sum, does not depend on the density of `clouds` (B, n, 3).
    """
    check_clouds(clouds)
    places = _to_grid(clouds, size).clamp(0, size - 1)
    lowest = places.detach().floor().clamp(max=size - 2)
    x, y, z = ((1 - upper, upper) for upper in (places - lowest).unbind(dim=2))
    weights = torch.stack([x[i] * y[j] * z[k] for i, j, k in _CORNERS], dim=2).flatten(1)
    vertices = _corner_vertices(lowest.long(), size).flatten(1)
    counts = clouds.new_zeros(len(clouds), size**3)
    counts.scatter_add_(1, vertices, torch.ones_like(weights))
    shares = weights / counts.gather(1, vertices)
    return torch.zeros_like(counts).scatter_add(1, vertices, shares).view(-1, size, size, size)


def cell_weights(grids: Tensor) -> Tensor:
    """(B, (N - 1)^3): the sum over the eight vertices of each cell of `grids` (B, N, N, N)."""
    sums = grids[:, 1:] + grids[:, :-1]
    sums = sums[:, :, 1:] + sums[:, :, :-1]
    return (sums[..., 1:] + sums[..., :-1]).flatten(1)


def gridding_reverse(grids: Tensor, cells: Tensor) -> Tensor:
    """(B, K, 3): for `cells` (B, K), the weighted mean of each one's vertices.

    Cells are numbered as in `cell_weights`. Ask only for those that weigh at least `EMPTY`.
    """
    size, side = grids.shape[1], grids.shape[1] - 1
    lowest = torch.stack([cells // side**2, cells // side % side, cells % side], dim=2)
    vertices = _corner_vertices(lowest, size)
    weights = grids.flatten(1).gather(1, vertices.flatten(1)).view_as(vertices)
    within = weights @ constant(_CORNERS, grids) / weights.sum(2, keepdim=True).clamp(min=EMPTY)
    return grid_positions(lowest + within, size)


def cubic_features(features: Tensor, clouds: Tensor) -> Tensor:
    """(B, n, 8 C): `features` (B, C, N, N, N) at the eight vertices around each point, joined.

    A vertex outside the grid gives zeros.
    """
    check_clouds(clouds)
    size = features.shape[2]
    padded = pad(features.movedim(1, -1), (0, 0, 1, 1, 1, 1, 1, 1))
    lowest = _to_grid(clouds.detach(), size).floor().long().clamp(-1, size - 1) + 1
    return _rows(padded, _corner_vertices(lowest, size + 2).flatten(1)).view(*clouds.shape[:2], -1)


def grid_lookup(features: Tensor, clouds: Tensor) -> Tensor:
    """(B, n, C): `features` (B, C, N, N, N) in the cube that each point lies in."""
    check_clouds(clouds)
    size = features.shape[2]
    nearest = (_to_grid(clouds.detach(), size) + 0.5).floor().long().clamp(0, size - 1)
    return _rows(features.movedim(1, -1), _flat(nearest, size))


def place_in_cell(clouds: Tensor, size: int) -> Tensor:
    """(B, n, 3), from 0 to 1: where each point lies among its `cubic_features` vertices."""
    places = _to_grid(clouds, size)
    return places - places.floor()


def gridding_loss(predicted: Tensor, truth: Tensor, size: int) -> Tensor:
    """(B,): the mean absolute difference between the grids of two batches of clouds."""
    return (gridding(predicted, size) - gridding(truth, size)).abs().mean(dim=(1, 2, 3))


def grid_positions(places: Tensor, size: int) -> Tensor:
    """From vertex numbers, whole or not, to [-1, 1]."""
    return (places + 0.5) * (2 / size) - 1


def _to_grid(clouds: Tensor, size: int) -> Tensor:
    return (clouds.clamp(-1, 1) + 1) * (size / 2) - 0.5


def _flat(vertices: Tensor, size: int) -> Tensor:
    x, y, z = vertices.unbind(dim=-1)
    return (x * size + y) * size + z


def _corner_vertices(lowest: Tensor, size: int) -> Tensor:
    """(B, n, 8) flat vertex numbers, from each cell's lowest vertex (B, n, 3)."""
    return _flat(lowest, size)[..., None] + _flat(constant(_CORNERS, lowest), size)


def _rows(channels_last: Tensor, vertices: Tensor) -> Tensor:
    """(B, K, C): (B, N, N, N, C) at flat vertex numbers (B, K)."""
    return gather_points(channels_last.flatten(1, 3), vertices)
