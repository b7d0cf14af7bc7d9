"""Attention that knows distances and symmetries, and what a point sees of its neighbours."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad, rms_norm

from pfnet_core.models.layers import attend, max_pool
from pfnet_core.models.local_geometry import patch_shapes, quadratic_terms

NEIGHBOURHOOD = 0.125
"""The unit in which layers see offsets between nearby points."""

Signs = tuple[int, int, int]
SAME, MIRROR_Z, MIRROR_X = (1, 1, 1), (1, 1, -1), (-1, 1, 1)
HALF_TURN, INVERSION = (-1, 1, -1), (-1, -1, -1)
"""Symmetries about a shape's centre. The last two carry a bottle's or a box's front to its back."""

_MAX_LOG_SHARPNESS = 5.3


def mlp(*widths: int) -> nn.Sequential:
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


class Block(nn.Module):
    """A pre-norm transformer block. Each head prefers the points that a symmetry brings near.

    A head's logits fall with squared distance, and it reports where it looked.
    """

    signs: Tensor

    def __init__(self, width: int, heads: Sequence[tuple[float, Signs]]) -> None:
        """Each of `heads` is a first sharpness of that fall, and a symmetry."""
        super().__init__()
        sharpness, signs = zip(*heads, strict=True)
        self.norm = nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.log_sharpness = nn.Parameter(torch.tensor(sharpness).log())
        self.gain = nn.Parameter(torch.full((len(heads),), (width / len(heads)) ** -0.5))
        self.out, self.whereabouts = nn.Linear(width, width), nn.Linear(4 * len(heads), width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))
        self.register_buffer("signs", torch.tensor(signs).float()[:, None], persistent=False)

    def forward(self, features: Tensor, points: Tensor, context: Tensor | None = None) -> Tensor:
        """Update `features` (B, n, width) from themselves and from `context` (B, m, width).

        `points` (B, n + m, 3) are where both lie, from the centre of the symmetries.
        """
        heads, normed = len(self.signs), self.norm(features)
        sources = normed if context is None else torch.cat([normed, context], dim=1)
        query = self.query(normed).unflatten(2, (heads, -1)).transpose(1, 2)
        key, value = self.key_value(sources).unflatten(2, (2, heads, -1)).permute(2, 0, 3, 1, 4)
        query, key = (rms_norm(each.float(), each.shape[3:], eps=1e-5) for each in (query, key))

        here, there = points[:, None, : features.shape[1]], points[:, None] * self.signs
        there = torch.cat([there, there.square().sum(dim=3, keepdim=True)], dim=3)
        # Its product with `there` is minus the squared distance, but for a constant in each row.
        pull = pad(2 * here, (0, 1), value=-1)
        sharpness = self.log_sharpness.clamp(max=_MAX_LOG_SHARPNESS).exp()[:, None, None]
        gathered, looked_at = attend(
            torch.cat([query * self.gain[:, None, None], pull * sharpness], dim=3),
            torch.cat([key, there], dim=3),
            torch.cat([value, there], dim=3),
        ).split([value.shape[3], 4], dim=3)

        offsets = (looked_at[..., :3] - here) / NEIGHBOURHOOD
        lengths = (offsets.square().sum(dim=3, keepdim=True) + 1e-2).sqrt()
        whereabouts = torch.cat([offsets / lengths.clamp(min=1).sqrt(), lengths.log()], dim=3)
        features = features + self.out(gathered.transpose(1, 2).flatten(2))
        features = features + 0.4 * self.whereabouts(whereabouts.transpose(1, 2).flatten(2))
        return features + self.feed_forward(features)


class Patches(nn.Module):
    """A small PointNet over the offsets from each centre to its neighbours."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.each, self.together = mlp(3, 32, hidden), nn.Linear(hidden, width)

    def forward(self, offsets: Tensor) -> Tensor:
        """(B, n, width) for `offsets` (B, n, k, 3)."""
        return self.together(max_pool(self.each((offsets / NEIGHBOURHOOD).clamp(-3, 3)), dim=2))


class Hints(NamedTuple):
    """What the network is told beside the scan. Each is NaN where it is not."""

    hole: Tensor
    """(B, 1, 3): the centre of the region to fill."""
    bounds: Tensor
    """(B, 2, 3): the lowest and highest corner of the complete shape's box."""

    def framed(self, centre: Tensor, radius: Tensor | float = 1.0) -> "Hints":
        return Hints(*((each - centre) / radius for each in self))


class Place(nn.Module):
    """Where a point lies, and how it lies to the hole and the bounds if they are given."""

    def __init__(self, width: int, *, takes_bounds: bool) -> None:
        super().__init__()
        self.layers = mlp(32, 128, width)
        self.clearance = mlp(12, 32, width) if takes_bounds else None

    def forward(self, points: Tensor, hints: Hints) -> Tensor:
        waves = torch.cat([2 * points, 4 * points, 8 * points, 16 * points], dim=2)
        offsets = points - hints.hole
        lengths = offsets.norm(dim=2, keepdim=True)
        to_hole = torch.cat([3 * offsets, 3 * lengths, torch.ones_like(lengths)], dim=2)
        facts = [3 * points, waves.sin(), waves.cos(), to_hole.where(lengths.isfinite(), 0)]
        features = self.layers(torch.cat(facts, dim=2)).float()
        if self.clearance is None:
            return features
        gaps = torch.cat([points - hints.bounds[:, :1], hints.bounds[:, 1:] - points], dim=2)
        to_faces = torch.cat([2 * gaps - 1, 2 * (gaps / NEIGHBOURHOOD).tanh() - 1], dim=2)
        return features + self.clearance(to_faces.nan_to_num()) * gaps[..., :1].isfinite()


class LocalShape(nn.Module):
    """Features of a patch's shape, and of how it lies to the centre."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(21, width)

    def forward(self, points: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The `spread` and `normal` of `PatchShapes`, and the features."""
        drift, size, spread, normal, flatness = patch_shapes(offsets)
        outwards = quadratic_terms(normalize(points, dim=2))
        facts = [
            *(2 * spread, 2 * normal, drift / size.sqrt(), 4 * flatness, 10 * size.sqrt()),
            *((each * outwards).sum(dim=2, keepdim=True) for each in (spread, normal)),
            normal.square().sum(dim=2, keepdim=True),
            2 * points.norm(dim=2, keepdim=True),
        ]
        return spread, normal, self.embed(torch.cat(facts, dim=2))
