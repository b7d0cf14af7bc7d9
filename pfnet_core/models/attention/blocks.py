"""Attention between points, and a point's view of its neighbours."""

import torch
from torch import Tensor, nn

from pfnet_core.models.layers import attend, max_pool, mlp
from pfnet_core.ops import gather_neighbours, neighbour_indices

_SHARPNESS = (40.0, 6.0, 0.5, 30.0)
"""How steeply each head's attention first falls with squared distance. The last looks across
the mirror plane."""
_HEADS = len(_SHARPNESS)
_GEOMETRY = 4
"""The channels of each head that carry positions."""
NEIGHBOURHOOD = 0.125
"""The unit in which layers see offsets between nearby points."""


def mirrored(points: Tensor, plane: Tensor) -> Tensor:
    """`points` (B, n, 3) reflected across z = `plane` (B,)."""
    return torch.cat([points[..., :2], 2 * plane[:, None, None] - points[..., 2:]], dim=2)


class Block(nn.Module):
    """A pre-norm transformer block whose heads prefer near points, and report where they looked.

    The preference, -s |p - q|^2, is a dot product of (2 s p, -s) and (q, |q|^2) but for a term
    that softmax ignores. So it rides in four channels of a head, and needs no (n, m) mask.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        learned = width - _HEADS * _GEOMETRY
        self.norm = nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, learned), nn.Linear(width, 2 * learned)
        self.log_sharpness = nn.Parameter(torch.tensor(_SHARPNESS).log())
        self.out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))

    def forward(
        self, features: Tensor, points: Tensor, plane: Tensor, context: Tensor | None = None
    ) -> Tensor:
        """Update `features` (B, n, width) from themselves and from `context` (B, m, width).

        `points` (B, n + m, 3) are where both lie.
        """
        count = features.shape[1]
        normed = self.norm(features)
        sources = normed if context is None else torch.cat([normed, context], dim=1)
        query = self.query(normed).unflatten(2, (_HEADS, -1))
        key, value = self.key_value(sources).unflatten(2, (2, _HEADS, -1)).unbind(dim=2)

        here = points[:, :count, None]
        there = torch.stack([points] * (_HEADS - 1) + [mirrored(points, plane)], dim=2)
        there = torch.cat([there, there.square().sum(dim=3, keepdim=True)], dim=3)
        pull = nn.functional.pad(2 * here, (0, 1), value=-1) * self.log_sharpness.exp()[:, None]
        parts = ([query * query.shape[3] ** -0.5, pull], [key, there], [value, there])
        queries, keys, values = (torch.cat(each, dim=3).transpose(1, 2) for each in parts)
        attended = attend(queries, keys, values).transpose(1, 2)
        gathered, looked_at, _ = attended.split([value.shape[3], 3, 1], dim=3)
        offsets = (looked_at - here) / NEIGHBOURHOOD
        found = torch.cat([gathered, offsets, offsets.norm(dim=3, keepdim=True)], dim=3)
        features = features + self.out(found.flatten(2))
        return features + self.feed_forward(features)


class Patches(nn.Module):
    """The shape of a cloud around each of some centres."""

    def __init__(self, neighbours: int, width: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.each, self.together = mlp(3, 24, 32), nn.Linear(32, width)

    def forward(self, centres: Tensor, cloud: Tensor) -> Tensor:
        """(B, n, width) for `centres` (B, n, 3)."""
        near = gather_neighbours(cloud, neighbour_indices(centres, cloud, self.neighbours))
        offsets = ((near - centres[:, :, None]) / NEIGHBOURHOOD).clamp(-3, 3)
        return self.together(max_pool(self.each(offsets), dim=2))
