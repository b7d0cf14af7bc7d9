"""The network's three stages: from points to tokens, to seeds, to mid and fine points."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from pfnet_core.models.any_scan.blocks import (
    HALF_TURN,
    INVERSION,
    MIRROR_X,
    MIRROR_Z,
    SAME,
    Block,
    Hints,
    LocalShape,
    Patches,
    Place,
    Signs,
    mlp,
)
from pfnet_core.models.any_scan.config import AnyScanConfig
from pfnet_core.models.layers import max_pool
from pfnet_core.models.local_geometry import to_neighbours

_WIDE_HEADS = (
    *((30.0, SAME), (1.0, SAME), (25.0, MIRROR_Z), (20.0, HALF_TURN), (20.0, INVERSION)),
    *((6.0, SAME), (25.0, MIRROR_X), (80.0, SAME)),
)
_NARROW_HEADS = ((60.0, SAME), (60.0, MIRROR_Z), (150.0, SAME), (15.0, SAME))
_IMAGES = (SAME, MIRROR_Z, MIRROR_X, HALF_TURN, INVERSION)
_TOKEN_NEIGHBOURS, _MID_NEIGHBOURS = 16, 4
_MID_CHILDREN = 4


class Tokens(NamedTuple):
    points: Tensor
    """(B, n, 3)."""
    features: Tensor
    summary: Tensor
    """(B, width)."""
    centres: Tensor
    """(B, blocks, 3): the complete shape's centroid, as judged after each block."""
    spread: Tensor
    """(B, n, 6), as `PatchShapes` has it."""
    normal: Tensor

    @property
    def centre(self) -> Tensor:
        return self.centres[:, -1:].detach()


class Encoder(nn.Module):
    def __init__(self, config: AnyScanConfig) -> None:
        super().__init__()
        width, self.tokens = config.width, config.tokens
        self.place = Place(width, takes_bounds=config.takes_bounds)
        self.patches, self.shape = Patches(config.mid_width // 2, width), LocalShape(width)
        self.blocks = _blocks(config.encoder_blocks, width, _WIDE_HEADS[: config.heads])
        self.find_centre = nn.Sequential(nn.LayerNorm(width), mlp(width, 128, 3))
        self.norm = nn.LayerNorm(width)
        self.summary = nn.Sequential(nn.Linear(2 * width, width), nn.SiLU())

    def forward(self, cloud: Tensor, hints: Hints) -> Tokens:
        points = cloud[:, : self.tokens].contiguous()
        offsets = to_neighbours(points, cloud, _TOKEN_NEIGHBOURS)
        spread, normal, shape = self.shape(points, offsets)
        features = self.place(points, hints) + self.patches(offsets) + shape
        centres = [torch.zeros_like(points[:, :1])]
        for block in self.blocks:
            features = block(features, points - centres[-1].detach())
            centres.append(0.3 * self.find_centre(features.mean(dim=1, keepdim=True)).float())
        features = self.norm(features)
        summary = self.summary(torch.cat([max_pool(features, 1), features.mean(dim=1)], dim=1))
        return Tokens(points, features, summary, torch.cat(centres[1:], dim=1), spread, normal)


class SeedDecoder(nn.Module):
    """Scatters seeds over what is missing, then lets each block move them."""

    def __init__(self, config: AnyScanConfig) -> None:
        super().__init__()
        width = config.width
        self.scatter, self.shared = nn.Linear(width, 3 * config.seeds), nn.Linear(width, width)
        self.identities = nn.Parameter(0.2 * torch.randn(config.seeds, width))
        self.place = Place(width, takes_bounds=config.takes_bounds)
        self.blocks = _blocks(config.decoder_blocks, width, _WIDE_HEADS[: config.heads])
        self.moves = nn.ModuleList(nn.Linear(width, 3) for _ in self.blocks)
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tokens, hints: Hints) -> tuple[Tensor, Tensor]:
        """The seeds before and after each block (B, blocks + 1, n, 3), and their last features."""
        scattered = 0.5 * self.scatter(tokens.summary).float().unflatten(1, (-1, 3))
        path = [hints.hole.nan_to_num() + scattered]
        features = self.shared(tokens.summary)[:, None] + self.identities
        hints = hints.framed(tokens.centre)
        for block, move in zip(self.blocks, self.moves, strict=True):
            seeds = path[-1].detach() - tokens.centre
            points = torch.cat([seeds, tokens.points - tokens.centre], dim=1)
            features = block(features + self.place(seeds, hints), points, tokens.features)
            path.append(path[-1] + 0.08 * move(layer_norm(features, features.shape[2:])).float())
        return torch.stack(path, dim=1), self.norm(features)


class Leaves(NamedTuple):
    mid: Tensor
    fine: Tensor
    on_surface: Tensor
    """(B, n): for each fine point, the logit that it is near the true surface."""
    unmeasured: Tensor
    """The same, that the scan lacks the surface there."""


class Refiner(nn.Module):
    """Splits each seed, shows each piece the scan and its images near it, and splits it again."""

    signs: Tensor

    def __init__(self, config: AnyScanConfig) -> None:
        super().__init__()
        width, self.fine_children = config.mid_width, config.fine_children
        self.mirrored_points = config.mirrored_points
        self.split = nn.Linear(config.width, _MID_CHILDREN * width)
        self.spread = nn.Linear(config.width, _MID_CHILDREN * 3)
        self.nearby = mlp(13 * len(_IMAGES), width, width)
        self.blocks = _blocks(config.refiner_blocks, width, _NARROW_HEADS[: config.mid_heads])
        self.leaves = nn.Sequential(
            nn.LayerNorm(width), mlp(width, 2 * width, 3 + 5 * self.fine_children)
        )
        self.register_buffer("signs", torch.tensor(_IMAGES).float(), persistent=False)

    def forward(self, seeds: Tensor, features: Tensor, cloud: Tensor, centre: Tensor) -> Leaves:
        rough = _children(seeds, 0.06 * self.spread(features).float())
        fixed = rough.detach() - centre
        features = self.split(features).float().view(*rough.shape[:2], -1)
        features = features + self.nearby(
            self._surroundings(fixed, cloud[:, : self.mirrored_points] - centre)
        )
        for block in self.blocks:
            features = block(features, fixed)
        count = self.fine_children
        move, offsets, *logits = (
            self.leaves(features).float().split([3, 3 * count, count, count], 2)
        )
        mid = rough + 0.04 * move
        return Leaves(mid, _children(mid, 0.04 * offsets), *(each.flatten(1) for each in logits))

    def _surroundings(self, points: Tensor, cloud: Tensor) -> Tensor:
        """For each image of the scan: where its nearest points lie, and how they spread."""
        queries = (points[:, :, None] * self.signs).flatten(1, 2)
        offsets = to_neighbours(queries, cloud, _MID_NEIGHBOURS)
        offsets = offsets.unflatten(1, (points.shape[1], -1)) * (8 * self.signs[:, None])
        mean = offsets.mean(dim=3)
        around = offsets - mean[:, :, :, None]
        spread = torch.cat([around * around, around * around.roll(-1, 4)], dim=4).mean(dim=3)
        length = mean.norm(dim=3, keepdim=True)
        facts = [mean / length.clamp(min=1), offsets[..., 0, :] / length.clamp(min=1)]
        facts += [(length + 0.1).log(), (8 * spread).clamp(-2, 2)]
        return torch.cat(facts, dim=3).flatten(2)


def _blocks(count: int, width: int, heads: Sequence[tuple[float, Signs]]) -> nn.ModuleList:
    return nn.ModuleList(Block(width, heads) for _ in range(count))


def _children(parents: Tensor, offsets: Tensor) -> Tensor:
    return (parents[:, :, None] + offsets.unflatten(2, (-1, 3))).flatten(1, 2)
