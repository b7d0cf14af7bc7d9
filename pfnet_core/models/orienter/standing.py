"""Standing a whole batch of scans up on its device, by one look and with no squaring."""

from functools import cache

import torch
from torch import Tensor
from torch.linalg import cross
from torch.nn.functional import normalize

from pfnet_core.models.local_geometry import fibonacci_sphere
from pfnet_core.models.orienter.network import Orienting, logits

_DIRECTIONS, _LEVEL = 4000, 0.05


@torch.no_grad()
def likeliest_rotations(network: Orienting, clouds: Tensor) -> Tensor:
    """(B, 3, 3) into ShapeNet's axes, for `clouds` (B, n, 3) in farthest-point order."""
    extras = network(clouds[:, : network.input_size], clouds[:, 0]).extras
    directions = directions_on(clouds.device, _DIRECTIONS)
    up = directions[logits(extras["up"], directions).argmax(dim=1)]
    level = (up @ directions.T).abs() < _LEVEL
    front = directions[logits(extras["front"], directions).where(level, -torch.inf).argmax(dim=1)]
    side = normalize(cross(front, up), dim=1)
    return torch.stack([cross(up, side), up, side], dim=1)


@cache
def directions_on(device: torch.device, count: int) -> Tensor:
    """Copied once, since a CUDA graph cannot copy."""
    return fibonacci_sphere(count).to(device)
