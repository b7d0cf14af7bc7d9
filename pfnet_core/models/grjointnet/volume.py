"""The 3D CNN: from the input's grid to the completed grid, the parts' grids and features."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pfnet_core.models.grjointnet.config import GRJointNetConfig


class Volumes(NamedTuple):
    code: Tensor
    """(B, bottleneck)."""
    features: list[Tensor]
    """(B, C, n, n, n) for n of 4, 8 and 16."""
    added: Tensor
    """(B, 32, 32, 32): what to add to the input's grid, before its activation."""
    parts: Tensor
    """(B, C, 32, 32, 32)."""


class VolumeNet(nn.Module):
    def __init__(self, inputs: int, config: GRJointNetConfig) -> None:
        super().__init__()
        channels, flat = config.channels, 8 * config.channels[-1]
        self.downs = nn.ModuleList(
            _down(*pair, pooling=config.pooling) for pair in pairwise((inputs, *channels))
        )
        self.squeeze = nn.Sequential(nn.Linear(flat, config.bottleneck), nn.ReLU())
        self.expand = nn.Sequential(nn.Linear(config.bottleneck, flat), nn.ReLU())
        self.ups = nn.ModuleList(_up(*pair).append(nn.ReLU()) for pair in pairwise(channels[::-1]))
        # The last transposed convolution and its twin, as one layer: channel 0, and the rest.
        self.last = _up(channels[0], 1 + (config.part_rank or config.parts))

    def forward(self, grids: Tensor) -> Volumes:
        """`grids` are (B, 32, 32, 32, inputs): channels last, which the CPU convolves faster."""
        first = grids.movedim(-1, 1)
        twins = [first.contiguous() if first.is_mps else first]  # Apple's batch norm needs that
        for down in self.downs:
            twins.append(down(twins[-1]))
        code = self.squeeze(twins[-1].flatten(1))
        features = [twins[-1] + self.expand(code).view(twins[-1].shape)]
        for up, twin in zip(self.ups, twins[-2:0:-1], strict=True):
            features.append(up(features[-1]) + twin)
        added, parts = torch.tensor_split(self.last(features[-1]), [1], dim=1)
        return Volumes(code, features[1:], added[:, 0], parts)


def _down(inputs: int, outputs: int, *, pooling: bool) -> nn.Sequential:
    stride, padding = (1, 2) if pooling else (2, 1)
    block = nn.Sequential(
        nn.Conv3d(inputs, outputs, 4, stride, padding), nn.BatchNorm3d(outputs), nn.LeakyReLU(0.2)
    )
    return block.append(nn.MaxPool3d(2)) if pooling else block


def _up(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ConvTranspose3d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm3d(outputs)
    )
