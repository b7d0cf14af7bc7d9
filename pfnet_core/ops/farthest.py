"""Farthest-point sampling."""

import torch
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.ops import cuda, kernels
from pfnet_core.ops.clouds import as_planes, check_clouds, has_kernel


def farthest_indices(clouds: Tensor, count: int, start: int | None = None) -> Tensor:
    """(B, count) rows of `clouds` (B, N, 3), each the farthest from those before it.

    Every prefix is itself a farthest-point sample. The first row is `start`, or else the point
    farthest from the centroid, which makes the sample independent of the points' order.
    Once every distinct point is taken, row 0 repeats.
    """
    check_clouds(clouds)
    if count < 1 or not 0 <= (start or 0) < clouds.shape[1]:
        raise PFNetError(f"Cannot take {count} of {clouds.shape[1]} points from row {start or 0}.")
    clouds = clouds.detach()
    if start is None:
        planes = clouds.mT.contiguous()
        starts = (planes - planes.mean(dim=2, keepdim=True)).square().sum(dim=1).argmax(dim=1)
    else:
        starts = torch.full((len(clouds),), start, device=clouds.device)
    if has_kernel(clouds):
        return torch.from_numpy(kernels.farthest(as_planes(clouds), starts.numpy(), count))
    if cuda.has_triton(clouds) and clouds.shape[1] <= cuda.MAX_HELD_POINTS:
        return cuda.farthest(clouds, starts, count)
    return farthest_indices_plain(clouds, starts, count)


# One operation to torch.compile, which would otherwise unroll the loop.
@torch.library.custom_op("pfnet::farthest_indices", mutates_args=())
def farthest_indices_plain(clouds: Tensor, starts: Tensor, count: int) -> Tensor:
    """The same on any device and in any precision, from the rows `starts` (B,)."""
    chosen = [starts[:, None]]
    distances = torch.full_like(clouds[..., 0], torch.inf)
    for _ in range(count - 1):
        latest = gather_points(clouds, chosen[-1])
        distances = torch.minimum(distances, (clouds - latest).square().sum(dim=2))
        chosen.append(distances.argmax(dim=1, keepdim=True))
    return torch.cat(chosen, dim=1)


@farthest_indices_plain.register_fake
def _room_for_indices(clouds: Tensor, starts: Tensor, count: int) -> Tensor:
    return starts.new_empty(len(clouds), count)


def farthest_points(clouds: Tensor, count: int, start: int | None = None) -> Tensor:
    """(B, count, 3): the points at `farthest_indices`, with gradients."""
    return gather_points(clouds, farthest_indices(clouds, count, start))


def gather_points(clouds: Tensor, indices: Tensor) -> Tensor:
    """(B, K, C): the rows `indices` (B, K) of each of `clouds` (B, N, C)."""
    if not clouds.is_cpu or clouds.shape[2] <= 3:
        return clouds.gather(1, indices[..., None].expand(-1, -1, clouds.shape[2]))
    # The CPU's `gather` copies one number at a time, which wide rows feel.
    firsts = torch.arange(len(clouds))[:, None] * clouds.shape[1]
    checked = (firsts + torch.arange(clouds.shape[1])).gather(1, indices)
    return clouds.flatten(0, 1).index_select(0, checked.flatten()).unflatten(0, indices.shape)
