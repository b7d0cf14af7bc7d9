"""The way from the operations to their Triton kernels, which torch.compile takes as they are."""

import warnings
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

MAX_HELD_POINTS = 8192
"""The searches for farthest points and for neighbours hold a whole cloud in registers."""


def has_triton(*batches: Tensor) -> bool:
    if not all(each.is_cuda and each.dtype == torch.float32 for each in batches):
        return False
    # The compiler needs Triton itself.
    return torch.compiler.is_compiling() or _triton_runs(batches[0].device)


@cache
def _triton_runs(device: torch.device) -> bool:
    if not find_spec("triton"):
        return False
    try:
        largest = torch.zeros(1, MAX_HELD_POINTS, 3, device=device)
        farthest(largest, torch.zeros(1, dtype=torch.long, device=device), 2)
        for count in (1, 2):
            neighbours(largest[:, :4], largest, count)
    except Exception as error:  # it needs a C compiler and a recent GPU, and raises many kinds
        warnings.warn(f"Triton cannot run, so the searches are slower: {error}", stacklevel=1)
        return False
    return True


@torch.library.custom_op("pfnet::triton_farthest", mutates_args=())
def farthest(clouds: Tensor, starts: Tensor, count: int) -> Tensor:
    from pfnet_core.ops import triton_kernels

    with torch.cuda.device_of(clouds):
        return triton_kernels.farthest(clouds.mT.contiguous(), starts.contiguous(), count)


@torch.library.custom_op("pfnet::triton_neighbours", mutates_args=())
def neighbours(queries: Tensor, targets: Tensor, count: int) -> Tensor:
    from pfnet_core.ops import triton_kernels

    planes = queries.mT.contiguous(), targets.mT.contiguous()
    with torch.cuda.device_of(queries):
        if count == 1:
            return triton_kernels.nearest(*planes).unsqueeze(2)
        return triton_kernels.neighbours(*planes, count)


@farthest.register_fake
def _room_for_farthest(clouds: Tensor, starts: Tensor, count: int) -> Tensor:
    return starts.new_empty(len(clouds), count)


@neighbours.register_fake
def _room_for_neighbours(queries: Tensor, targets: Tensor, count: int) -> Tensor:
    return queries.new_empty(*queries.shape[:2], count, dtype=torch.long)
