"""Mirror planes of a cloud. A plane is a row (normal, offset)."""

import math

import torch
from torch import Tensor

from pfnet_core.ops.nearest import nearest_indices


def candidate_normals(cloud: Tensor, count: int) -> Tensor:
    """`count` directions over half the globe, the axes, and those of `cloud` (N, 3) itself."""
    steps = torch.arange(count) + 0.5
    height, turn = steps / count, steps * math.pi * (3 - math.sqrt(5))
    ring = (1 - height**2).sqrt()
    spread = torch.stack([ring * turn.cos(), height, ring * turn.sin()], dim=1)
    return torch.cat([spread, torch.eye(3), torch.linalg.eigh(cloud.T.cov()).eigenvectors.T])


def reflect(planes: Tensor, points: Tensor) -> Tensor:
    """(planes, N, 3)."""
    heights = planes[:, :3] @ points.T - planes[:, 3:]
    return points - 2 * heights[..., None] * planes[:, None, :3]


def closest(points: Tensor, cloud: Tensor) -> Tensor:
    """For `points` (..., 3), the index of the nearest of `cloud` (N, 3)."""
    return nearest_indices(points.reshape(1, -1, 3), cloud[None]).view(points.shape[:-1])


def refit_planes(
    planes: Tensor, probes: Tensor, cloud: Tensor, tolerance: float, trust: Tensor | None = None
) -> Tensor:
    """The least-squares planes between the probes and the points that their images land near.

    `trust` (N,) weighs the points of `cloud`.
    """
    reflected = reflect(planes, probes)
    nearest = closest(reflected, cloud)
    partners = cloud[nearest]
    weights = (-((reflected - partners).norm(dim=2, keepdim=True) / tolerance).square()).exp()
    weights = (weights if trust is None else weights * trust[nearest, None]) + 1e-9
    middles, spans = (probes + partners) / 2, (probes - partners) / 2
    centres = (weights * middles).sum(dim=1, keepdim=True) / weights.sum(dim=1, keepdim=True)
    middles = middles - centres
    scatter = (weights * middles).mT @ middles - (weights * spans).mT @ spans
    normals = torch.linalg.eigh(scatter).eigenvectors[..., 0]
    return torch.cat([normals, (normals * centres[:, 0]).sum(dim=1, keepdim=True)], dim=1)
