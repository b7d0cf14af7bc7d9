"""Losses against hedging.

Where a network is unsure, Chamfer distance pays it to scatter a few points over every place that
a surface might be, since one of them spares many true points a long way to the nearest.
"""

import torch
from torch import Tensor

from pfnet_core import ops

_ON_SURFACE = 0.04
"""About the gap between 2,048 points of a shape in its unit sphere."""
_NEIGHBOURS = 5
"""More than a point has siblings, or each family would huddle and call that company."""
_SPREAD, _FREE_GAP = 128, 0.85
"""In spacings of so many evenly spread true points: half as much again as 512 points' usual gap."""


def air_loss(generated: Tensor, complete: Tensor) -> Tensor:
    """How far `generated` (B, n, 3) lie off the `complete` shapes (B, m, 3), on average."""
    distances = ops.nearest_distances(generated, complete).clamp(min=_ON_SURFACE**2).sqrt()
    return (distances - _ON_SURFACE).mean()


def scatter_loss(generated: Tensor, partial: Tensor, missing: Tensor) -> Tensor:
    """How much farther `generated` lie from their neighbours than points on a surface would.

    It draws a loose cloud together into one guess, such as a handle. The allowance comes from the
    true region, `missing`: one taken from `generated` would shrink with them, down to clumps.
    """
    spread = ops.farthest_points(missing, _SPREAD)
    spacings = _gaps(spread, spread, 1)
    distinct = spacings > 1e-3  # a small region comes with repeats
    spacing = (spacings * distinct).sum(dim=1) / distinct.sum(dim=1).clamp(min=1)
    gaps = _gaps(generated, torch.cat([generated, partial], dim=1), _NEIGHBOURS)
    return (gaps - _FREE_GAP * spacing[:, None]).relu().mean()


def _gaps(points: Tensor, cloud: Tensor, count: int) -> Tensor:
    """(B, n): each point's mean distance to its `count` nearest others in `cloud`, which has it."""
    near = ops.gather_neighbours(cloud, ops.neighbour_indices(points, cloud, count + 1)[..., 1:])
    return ((points[:, :, None] - near).square().sum(dim=3) + 1e-8).sqrt().mean(dim=2)
