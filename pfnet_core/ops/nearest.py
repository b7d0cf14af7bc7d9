"""Nearest neighbours and Chamfer distance."""

from collections.abc import Iterator

import torch
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.ops import cuda, kernels
from pfnet_core.ops.clouds import as_planes, check_clouds, has_kernel
from pfnet_core.ops.farthest import gather_points

_PAIRS_AT_ONCE = 2**24


def nearest_indices(queries: Tensor, targets: Tensor) -> Tensor:
    """(B, N): for each of `queries` (B, N, 3), the row of the nearest of `targets` (B, M, 3)."""
    check_clouds(queries, targets)
    if has_kernel(queries, targets):
        return torch.from_numpy(kernels.nearest(as_planes(queries), as_planes(targets)))
    if cuda.has_triton(queries, targets):
        return cuda.neighbours(queries.detach(), targets.detach(), 1)[..., 0]
    return nearest_indices_plain(queries, targets)


@torch.no_grad()
def nearest_indices_plain(queries: Tensor, targets: Tensor) -> Tensor:
    """The same on any device and in any precision, a slice of the distance matrix at a time."""
    return torch.cat([part.argmin(dim=2) for part in _distance_slices(queries, targets)], dim=1)


def neighbour_indices(queries: Tensor, targets: Tensor, count: int) -> Tensor:
    """(B, N, count): the rows of each query's nearest `targets`, nearest first."""
    check_clouds(queries, targets)
    if not 1 <= count <= targets.shape[1]:
        raise PFNetError(f"Cannot find {count} neighbours among {targets.shape[1]} points.")
    if has_kernel(queries, targets):
        return torch.from_numpy(kernels.neighbours(as_planes(queries), as_planes(targets), count))
    if cuda.has_triton(queries, targets) and targets.shape[1] <= cuda.MAX_HELD_POINTS:
        return cuda.neighbours(queries.detach(), targets.detach(), count)
    return neighbour_indices_plain(queries, targets, count)


@torch.no_grad()
def neighbour_indices_plain(queries: Tensor, targets: Tensor, count: int) -> Tensor:
    """The same on any device and in any precision."""
    slices = _distance_slices(queries, targets)
    return torch.cat([part.topk(count, largest=False).indices for part in slices], dim=1)


def gather_neighbours(values: Tensor, indices: Tensor) -> Tensor:
    """(B, N, K, C): the rows `indices` (B, N, K) of `values` (B, M, C)."""
    return gather_points(values, indices.flatten(1)).unflatten(1, indices.shape[1:])


def _distance_slices(queries: Tensor, targets: Tensor) -> Iterator[Tensor]:
    rows = max(1, _PAIRS_AT_ONCE // (targets.shape[0] * targets.shape[1]))
    if torch.compiler.is_compiling():  # it would unroll the slices, and can fuse the differences
        rows = queries.shape[1]
    for part in queries.split(rows, dim=1):
        # Differences, not cdist's matrix product, which cancels badly between close points.
        yield (part[:, :, None] - targets[:, None]).square().sum(dim=3)


def nearest_distances(queries: Tensor, targets: Tensor) -> Tensor:
    """(B, N): each query's squared distance to its nearest target, with gradients to both."""
    neighbours = gather_points(targets, nearest_indices(queries, targets))
    return (queries - neighbours).square().sum(dim=2)


def chamfer_distance(predicted: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Mean squared nearest distances, each (B,): prediction to truth, and truth to prediction."""
    return (
        nearest_distances(predicted, truth).mean(dim=1),
        nearest_distances(truth, predicted).mean(dim=1),
    )
