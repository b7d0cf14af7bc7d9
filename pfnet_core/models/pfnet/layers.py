"""The layers that PF-Net's generator and discriminator share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise, starmap

import torch
from torch import Tensor, nn

from pfnet_core.models.layers import max_pool

Layer = Callable[[Tensor], Tensor]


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
        if self.training:
            return self._pool(points, map(nn.Sequential, self.linears, self.norms))
        layers = list(starmap(_folded, zip(self.linears, self.norms, strict=True)))
        return torch.cat([self._pool(_without_runs(cloud)[None], layers) for cloud in points])

    def _pool(self, points: Tensor, layers: Iterable[Layer]) -> Tensor:
        features, maxima = points.flatten(0, 1), []
        for depth, layer in enumerate(layers):
            features = layer(features)
            # ReLU commutes with max, so the last and widest layer gets it only after pooling.
            if depth < len(self.linears) - 1:
                features = features.relu_()
            if depth >= self.first_pooled:
                maxima.append(max_pool(features.unflatten(0, points.shape[:2]), dim=1))
        return torch.cat(maxima[::-1], dim=1).relu()


def _folded(linear: nn.Linear, norm: nn.BatchNorm1d) -> Layer:
    """Both as one layer, now that the statistics are fixed."""
    assert norm.running_mean is not None
    assert norm.running_var is not None
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    bias = (linear.bias - norm.running_mean) * scale + norm.bias
    return partial(nn.functional.linear, weight=linear.weight * scale[:, None], bias=bias)


def _without_runs(cloud: Tensor) -> Tensor:
    """Padding and repeats cannot change a maximum."""
    if not cloud.is_cpu:  # a mask would wait for the device, which a CUDA graph cannot
        return cloud
    return torch.cat([cloud[:1], cloud[1:][(cloud[1:] != cloud[:-1]).any(dim=1)]])
