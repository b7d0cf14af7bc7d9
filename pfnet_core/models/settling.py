"""Turning a network's hedges into one guess.

Where it is unsure, a network leaves a haze, or a few points far out. This step stays out of
training, because a network that trains through it learns to hedge past it.
"""

import numpy as np
import scipy
import torch
from numpy.typing import NDArray

from pfnet_core.geometry import Indices, Points
from pfnet_core.ops import neighbour_indices

_GAP_NEIGHBOURS, _FIT_NEIGHBOURS = 8, 16
_MIN_USUAL_GAP = 0.055
"""A place that is sparse only beside a very dense one is no haze."""
_LOOSE = 1.3, 1.6
"""In usual gaps: where a point starts to move, and where it moves all the way."""
_ROUNDS = 3
_REACH, _MIN_REACH = 1.6, 0.03
"""Points touch within so many median distances to the third neighbour."""
_SMALLEST_PIECE = 12
"""So many points on their own are meant, such as a second lamp shade."""


def settled(generated: Points, seen: Points) -> Points:
    """`generated`, row for row, with its haze drawn together and its specks attached.

    Both clouds are in the network's frame. Points on a well-filled surface do not move.
    """
    cloud, count = np.concatenate([generated, seen]), len(generated)
    neighbours = _nearest(generated, cloud, 1 + _GAP_NEIGHBOURS)[:, 1:]
    gaps = _lengths(cloud.take(neighbours, axis=0) - generated[:, None])
    _draw_together(cloud, gaps.mean(axis=1))
    _attach_specks(cloud, neighbours, max(_REACH * np.median(gaps[:, 2]), _MIN_REACH))
    return cloud[:count]


def _draw_together(cloud: Points, gaps: NDArray[np.float64]) -> None:
    """Move each loose point onto the line or the sheet that its neighbours lie around."""
    looseness = np.interp(gaps / max(np.median(gaps), _MIN_USUAL_GAP), _LOOSE, (0, 1))
    loose = np.flatnonzero(looseness)
    for _ in range(_ROUNDS if len(loose) else 0):
        offsets = cloud[_nearest(cloud[loose], cloud, _FIT_NEIGHBOURS)] - cloud[loose, None]
        # The last neighbour weighs nothing, so the result does not jump when it is swapped.
        squares = _lengths(offsets)[:, None] ** 2
        weights = squares[..., -1:] - squares + 1e-12
        weights /= weights.sum(axis=2, keepdims=True)
        to_middle = weights @ offsets
        around = offsets - to_middle
        spread = (around.mT * weights) @ around
        spread /= np.linalg.norm(spread, axis=(1, 2), keepdims=True) + 1e-12
        across = to_middle - to_middle @ spread  # a move along the spread would make clumps
        cloud[loose] += looseness[loose, None] * across[:, 0]


def _attach_specks(cloud: Points, neighbours: Indices, reach: float) -> None:
    """Slide each small group that touches nothing to the nearest point that is held."""
    groups = _touching_groups(cloud, neighbours, reach)
    free = (np.bincount(groups)[groups] < _SMALLEST_PIECE) & (groups != groups[-1])
    while free.any():
        points, held = cloud[free], cloud[~free]
        ways = held[_nearest(points, held, 1)[:, 0]] - points
        gaps = _lengths(ways)
        first = gaps.argmin()  # so that a trail closes up, and stays a line
        speck = groups == groups[free][first]
        cloud[speck] += ways[first] * (1 - reach / max(gaps[first], reach))
        free &= ~speck


def _touching_groups(cloud: Points, neighbours: Indices, reach: float) -> Indices:
    """Each point's group. The seen points, which come last, count as one."""
    count = len(neighbours)
    touching = _lengths(cloud.take(neighbours, axis=0) - cloud[:count, None]) <= reach
    nodes = np.arange(len(cloud)).clip(max=count)
    links = touching.nonzero()[0], nodes[neighbours[touching]]
    graph = scipy.sparse.csr_array((np.ones(touching.sum()), links), shape=(count + 1, count + 1))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1][nodes]


def _nearest(points: Points, cloud: Points, count: int) -> Indices:
    queries, targets = (torch.from_numpy(each).float()[None] for each in (points, cloud))
    return neighbour_indices(queries, targets, count)[0].numpy()


def _lengths(offsets: Points) -> NDArray[np.float64]:
    return np.sqrt(np.einsum("...x,...x->...", offsets, offsets))
