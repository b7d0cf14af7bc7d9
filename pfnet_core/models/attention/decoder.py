"""Growing the missing region: 64 seeds, 128 mid points, 512 fine points."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from pfnet_core.models.attention.blocks import Block, Patches, mirrored
from pfnet_core.models.attention.config import PyramidConfig
from pfnet_core.models.attention.encoder import Tokens
from pfnet_core.models.layers import mlp

SEEDS, MID = 64, 128
_FINE_CHILDREN = 4
_NEIGHBOURS = 6


class SeedDecoder(nn.Module):
    """Scatters seeds around the hole, then lets each block move them."""

    def __init__(self, config: PyramidConfig) -> None:
        super().__init__()
        width = config.width
        self.scatter = mlp(2 * width, 2 * width, 3 * SEEDS + width)
        self.identities = nn.Parameter(0.2 * torch.randn(SEEDS, width))
        self.blocks = nn.ModuleList(Block(width) for _ in range(config.decoder_blocks))
        self.moves = nn.ModuleList(nn.Linear(width, 3) for _ in self.blocks)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, tokens: Tokens, hole: Tensor, embed: Callable[[Tensor], Tensor]
    ) -> tuple[list[Tensor], Tensor]:
        """The seeds (B, SEEDS, 3) before and after each block, and their last features."""
        offsets, shared = self.scatter(tokens.summary).tensor_split([3 * SEEDS], dim=1)
        path = [hole + 0.4 * offsets.unflatten(1, (SEEDS, 3))]
        features = shared[:, None] + self.identities
        for block, move in zip(self.blocks, self.moves, strict=True):
            seeds = path[-1].detach()
            points = torch.cat([seeds, tokens.points], dim=1)
            features = block(features + embed(seeds), points, tokens.plane, tokens.features)
            path.append(path[-1] + 0.04 * move(features))
        return path, self.norm(features)


class Refiner(nn.Module):
    """Splits each seed in two, shows each half the real points near it, and splits it in four."""

    def __init__(self, config: PyramidConfig) -> None:
        super().__init__()
        width = config.mid_width
        self.split = nn.Linear(config.width, MID // SEEDS * (width + 3))
        self.rim, self.opposite = Patches(_NEIGHBOURS, width), Patches(_NEIGHBOURS, width)
        self.block = Block(width)
        self.offsets = mlp(width, 2 * width, 3 * _FINE_CHILDREN)

    def forward(
        self, seeds: Tensor, features: Tensor, cloud: Tensor, plane: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The mid and the fine level."""
        offsets, features = self.split(features).view(len(seeds), MID, -1).tensor_split([3], dim=2)
        mid = _children(seeds, 0.04 * offsets)
        fixed = mid.detach()
        near = self.rim(fixed, cloud) + self.opposite(fixed, mirrored(cloud, plane))
        features = self.block(features + near, fixed, plane)
        return mid, _children(mid, 0.05 * self.offsets(features))


def _children(parents: Tensor, offsets: Tensor) -> Tensor:
    return (parents[:, :, None] + offsets.reshape(*parents.shape[:2], -1, 3)).flatten(1, 2)
