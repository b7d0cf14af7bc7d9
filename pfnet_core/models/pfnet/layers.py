"""The layers that PF-Net's generator and discriminator share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def pointwise(inputs: int, outputs: int) -> nn.Linear:
    """The paper's 1x1 convolution. With channels last, that is a linear layer."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, 0.0, 0.02)
    return layer


def batch_norm(width: int) -> nn.BatchNorm1d:
    layer = nn.BatchNorm1d(width)
    nn.init.normal_(layer.weight, 1.0, 0.02)
    return layer


class PooledMLP(nn.Module):
    """The paper's combined MLP: point-wise layers, the last few max-pooled, widest first."""

    def __init__(self, widths: Sequence[int], pooled: int) -> None:
        super().__init__()
        self.linears = nn.ModuleList(pointwise(*pair) for pair in pairwise(widths))
        self.norms = nn.ModuleList(batch_norm(width) for width in widths[1:])
        self.first_pooled = len(self.linears) - pooled
        self.width = sum(widths[-pooled:])

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, widths[0]) to (B, width)."""
        features, maxima = points.flatten(0, 1), []
        for depth, (linear, norm) in enumerate(zip(self.linears, self.norms, strict=True)):
            features = norm(linear(features))
            # ReLU commutes with max, so the last and widest layer gets it only after pooling.
            if depth < len(self.linears) - 1:
                features = features.relu_()
            if depth >= self.first_pooled:
                maxima.append(features.unflatten(0, points.shape[:2]).max(dim=1).values)
        return torch.cat(maxima[::-1], dim=1).relu()
