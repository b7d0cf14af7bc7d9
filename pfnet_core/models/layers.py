"""Layers that several networks use."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with ReLU between them."""
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def max_pool(features: Tensor, dim: int) -> Tensor:
    """`amax` is several times faster forwards, but slower backwards."""
    return features.max(dim).values if features.requires_grad else features.amax(dim)


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Unscaled attention whose channels carry positions, for which bfloat16 is too coarse."""
    width = value.shape[3]
    if query.is_cuda and width % 8:  # as the fused kernels need it
        return attend(*(pad(each, (0, -width % 8)) for each in (query, key, value)))[..., :width]
    with torch.autocast(query.device.type, enabled=False):
        return scaled_dot_product_attention(query, key, value, scale=1.0)


def towards_plus_z(hole: Tensor) -> Tensor:
    """(B, 1, 3) signs that mirror holes (B, 3) at -Z to +Z, so one side's lessons serve both."""
    signs = torch.ones_like(hole)
    signs[:, 2] = torch.where(hole[:, 2] < 0, -1.0, 1.0)
    return signs[:, None]
