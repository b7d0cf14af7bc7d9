"""Layers that several networks use."""

from itertools import pairwise

import torch
from torch import Tensor, nn


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with ReLU between them."""
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def max_pool(features: Tensor, dim: int) -> Tensor:
    """`amax` is several times faster forwards, but slower backwards."""
    return features.max(dim).values if features.requires_grad else features.amax(dim)


def towards_plus_z(hole: Tensor) -> Tensor:
    """(B, 1, 3) signs that mirror holes (B, 3) at -Z to +Z, so one side's lessons serve both."""
    signs = torch.ones_like(hole)
    signs[:, 2] = torch.where(hole[:, 2] < 0, -1.0, 1.0)
    return signs[:, None]
