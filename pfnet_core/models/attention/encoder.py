"""From patches of the input points to tokens that know the whole shape."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pfnet_core.models.attention.blocks import Block, Patches
from pfnet_core.models.attention.config import EncoderConfig
from pfnet_core.models.layers import max_pool, mlp
from pfnet_core.models.network import Truth

_NEIGHBOURS = 12


class Tokens(NamedTuple):
    points: Tensor
    """(B, n, 3)."""
    features: Tensor
    """(B, n, width), normalised."""
    planes: Tensor
    """(B, blocks): where on Z the mirror plane is, as judged after each block."""

    @property
    def plane(self) -> Tensor:
        return self.planes[:, -1].detach()

    @property
    def summary(self) -> Tensor:
        """(B, 2 width)."""
        return _pooled(self.features)


class Encoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.patches = Patches(_NEIGHBOURS, config.width)
        self.blocks = nn.ModuleList(Block(config.width) for _ in range(config.encoder_blocks))
        self.find_plane = nn.Sequential(
            nn.LayerNorm(2 * config.width), mlp(2 * config.width, 64, 1)
        )
        self.norm = nn.LayerNorm(config.width)

    def forward(self, cloud: Tensor, points: Tensor, places: Tensor) -> Tokens:
        """Tokens at `points` (B, n, 3) of `cloud`, whose positions `places` embeds."""
        features = places + self.patches(points, cloud)
        planes = [torch.zeros_like(points[:, 0, 0])]
        for block in self.blocks:
            features = block(features, points, planes[-1].detach())
            planes.append(0.1 * self.find_plane(_pooled(features))[:, 0])
        return Tokens(points, self.norm(features), torch.stack(planes[1:], dim=1))


def plane_loss(planes: Tensor, truth: Truth) -> Tensor:
    """The true plane passes through the complete shape's centroid."""
    return (planes * truth.radius[:, 0] + truth.centre[..., 2]).abs().mean()


def _pooled(features: Tensor) -> Tensor:
    return torch.cat([max_pool(features, dim=1), features.mean(dim=1)], dim=1)
