"""New shapes (B, n, 3) from old ones. Each stays upright, and as symmetric across Z as it was."""

import torch
from torch import Tensor

from pfnet_core.sensors.draws import Draws

_STRETCH = 0.12
_TAPER, _BULGE, _SLIDE = 0.2, 0.12, 0.12


def stretched(clouds: Tensor, draws: Draws) -> Tensor:
    return clouds * draws.uniform(1 - _STRETCH, 1 + _STRETCH, 1, 3)


def warped(clouds: Tensor, draws: Draws) -> Tensor:
    """Tapered and bulged along their height, with their features slid along X and Y."""
    planes = clouds.mT.contiguous()
    low, high = planes.amin(dim=2, keepdim=True), planes.amax(dim=2, keepdim=True)
    middle, reach = (low + high) / 2, ((high - low) / 2).clamp(min=1e-12)
    x, y, z = ((planes - middle) / reach).unbind(dim=1)
    limits = _TAPER, _BULGE, _SLIDE, _SLIDE
    taper, bulge, slide_x, slide_y = (draws.uniform(-limit, limit) for limit in limits)
    girth = 1 + taper * y + bulge * (1 - y**2)
    moved = [girth * (x + slide_x * (1 - x**2)), y + slide_y * (1 - y**2), girth * z]
    return (torch.stack(moved, dim=1) * reach + middle).mT
