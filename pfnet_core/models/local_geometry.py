"""What the networks for scans read of a cloud before any weight does.

A symmetric matrix is held as (xx, yy, zz, xy, yz, zx).
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core import ops

_CENTRE_POINTS = 64


def frame_of(cloud: Tensor) -> tuple[Tensor, Tensor]:
    """The centre (B, 1, 3) and radius (B, 1, 1) of a cloud in farthest-point order.

    Its first points are evenly spread, so their mean does not lean to where a scan is dense.
    """
    centre = cloud[:, :_CENTRE_POINTS].mean(dim=1, keepdim=True)
    return centre, (cloud - centre).norm(dim=2).amax(dim=1).clamp(min=0.02)[:, None, None]


def bounds_of(cloud: Tensor) -> Tensor:
    """(B, 2, 3): the lowest and the highest corner of each cloud's box."""
    return torch.stack([cloud.amin(dim=1), cloud.amax(dim=1)], dim=1)


def to_neighbours(points: Tensor, cloud: Tensor, count: int) -> Tensor:
    """(B, n, count, 3): the offsets from each of `points` to its nearest in `cloud`."""
    nearest = ops.neighbour_indices(points, cloud, count)
    return ops.gather_neighbours(cloud, nearest) - points[:, :, None]


class PatchShapes(NamedTuple):
    drift: Tensor
    """(B, n, 3): the mean offset, which is large at a rim."""
    size: Tensor
    """(B, n, 1): the variance."""
    spread: Tensor
    """(B, n, 6): the covariance, with a trace of one."""
    normal: Tensor
    """The same of the normal's outer product."""
    flatness: Tensor
    """(B, n, 1): zero along a line."""


def patch_shapes(offsets: Tensor) -> PatchShapes:
    """For what `to_neighbours` gives."""
    drift = offsets.mean(dim=2)
    around = offsets - drift[:, :, None]
    spread = torch.cat([around * around, around * around.roll(-1, 3)], dim=3).mean(dim=2)
    size = spread[..., :3].sum(dim=2, keepdim=True) + 1e-8
    spread = spread / size
    # The adjugate stands for the normal, and needs no eigenvectors.
    xx, yy, zz, xy, yz, zx = spread.unbind(dim=2)
    diagonal = [yy * zz - yz * yz, zz * xx - zx * zx, xx * yy - xy * xy]
    normal = torch.stack([*diagonal, yz * zx - xy * zz, zx * xy - yz * xx, xy * yz - zx * yy], 2)
    flatness = normal[..., :3].sum(dim=2, keepdim=True)
    return PatchShapes(drift, size, spread, normal / (flatness + 1e-4), flatness)


def quadratic_terms(vectors: Tensor) -> Tensor:
    """(..., 6), whose dot product with a symmetric matrix M is v M v."""
    return torch.cat([vectors * vectors, 2 * vectors * vectors.roll(-1, -1)], dim=-1)


def square_matrices(symmetric: Tensor) -> Tensor:
    """(..., 3, 3) for (..., 6)."""
    xx, yy, zz, xy, yz, zx = symmetric.unbind(dim=-1)
    return torch.stack([xx, xy, zx, xy, yy, yz, zx, yz, zz], dim=-1).unflatten(-1, (3, 3))


def fibonacci_sphere(count: int) -> Tensor:
    """(count, 3) evenly spread directions, on the CPU."""
    steps = torch.arange(count, device="cpu") + 0.5
    height, turn = 1 - 2 * steps / count, steps * math.pi * (3 - math.sqrt(5))
    ring = (1 - height**2).sqrt()
    return torch.stack([ring * turn.cos(), height, ring * turn.sin()], dim=1)
