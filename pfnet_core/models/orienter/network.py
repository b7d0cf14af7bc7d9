"""The orienter's network. It is equivariant: turn or mirror the scan, and its answer follows.

Every learnt feature is an invariant, so one pose teaches it all of them. Directions arise only
as weighted means of the tokens' own vectors and tensors.
"""

import torch
from torch import Tensor, nn

from pfnet_core.models.layers import max_pool, mlp
from pfnet_core.models.local_geometry import frame_of
from pfnet_core.models.network import Prediction, Predictor
from pfnet_core.models.orienter.invariants import (
    PAIR_FACTS,
    TENSORS,
    TOKEN_FACTS,
    VECTORS,
    Geometry,
    describe,
    outer,
)
from pfnet_core.models.orienter.spec import OrienterConfig
from pfnet_core.taxonomy import CATEGORIES

_HEADS, _AXES, _COMPONENTS = 4, 6, 6


class Orienting(Predictor):
    config: OrienterConfig
    replayable = True
    loss_follows_epoch = False
    task = "pfnet_core.tasks.orienting:Orientation"

    def __init__(self, config: OrienterConfig) -> None:
        super().__init__(config)
        self.config, self.input_size = config, config.input_size
        width = config.width
        self.embed = mlp(TOKEN_FACTS, width, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(config.blocks))
        self.norm = nn.LayerNorm(width)
        self.up, self.front = _Mixture(width), _Mixture(width)
        # These two only teach it what it is looking at.
        self.height = nn.Linear(width, 1)
        self.category = nn.Linear(2 * width, len(CATEGORIES) + 1)

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        """`hole` is not read. The extras "up" and "front" are for `logits`."""
        centre, radius = frame_of(cloud)
        geometry = describe((cloud - centre) / radius, self.config.tokens)
        by_token = geometry.pairs.permute(0, 2, 3, 1).contiguous()
        features = self.embed(geometry.tokens)
        for block in self.blocks:
            features = block(features, geometry, by_token)
        features = self.norm(features)
        summary = torch.cat([max_pool(features, 1), features.mean(dim=1)], dim=1)
        extras = {
            "up": self.up(features, geometry),
            "front": self.front(features, geometry),
            "heights": self.height(features)[..., 0],
            "category": self.category(summary),
        }
        return Prediction({}, scales=(cloud, cloud[:, : self.config.tokens]), extras=extras)


def logits(mixture: Tensor, directions: Tensor) -> Tensor:
    """(B, n): how likely each of `directions` (n, 3) is, by a `_Mixture`'s answer."""
    terms = torch.cat([torch.ones_like(directions[:, :1]), directions, outer(directions)], dim=1)
    return (mixture @ terms.T).logsumexp(dim=1)


class _Means(nn.Module):
    """Weighted means of the tokens' vectors (B, count, 3), and of their tensors (B, count, 9)."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.count, self.weigh = count, nn.Linear(width, (VECTORS + TENSORS) * count)

    def forward(self, features: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        weights = self.weigh(features).unflatten(2, (-1, self.count)) / features.shape[1]
        of_vectors, of_tensors = (each.flatten(1, 2).mT for each in weights.split(VECTORS, dim=2))
        vectors = of_vectors @ geometry.vectors.flatten(1, 2)
        tensors = (of_tensors @ geometry.tensors.flatten(1, 2)).unflatten(2, (3, 3))
        trace = tensors.diagonal(dim1=2, dim2=3).mean(dim=2)[..., None, None]
        return vectors, (tensors - trace * torch.eye(3, device=trace.device)).flatten(2)


class _Block(nn.Module):
    """Attention that knows how tokens lie to each other, then to axes that all of them propose."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.query_key_value = nn.Linear(width, 3 * width)
        self.bias = nn.Parameter(0.7 * torch.randn(_HEADS, PAIR_FACTS))
        self.out = nn.Linear(width + _HEADS * PAIR_FACTS, width)
        self.axes = _Means(width, _AXES)
        self.bearings = nn.Linear(_AXES * (VECTORS + 2 * TENSORS), width)
        self.feed_forward = mlp(width, 2 * width, width)

    def forward(self, features: Tensor, geometry: Geometry, by_token: Tensor) -> Tensor:
        """`by_token` is `geometry.pairs` as (B, n, n, PAIR_FACTS)."""
        features = features + self._attend(self.norms[0](features), geometry.pairs, by_token)
        features = features + self._bear(self.norms[1](features), geometry)
        return features + self.feed_forward(self.norms[2](features))

    def _attend(self, features: Tensor, pairs: Tensor, by_token: Tensor) -> Tensor:
        projected = self.query_key_value(features).unflatten(2, (3, _HEADS, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        bias = torch.bmm((3 * self.bias).expand(len(pairs), -1, -1), pairs.flatten(2))
        scores = (query * key.shape[3] ** -0.5) @ key.mT
        shares = (scores + bias.view_as(scores)).softmax(dim=3)
        gathered = (shares @ value).transpose(1, 2), shares.transpose(1, 2) @ by_token
        return self.out(torch.cat([each.flatten(2) for each in gathered], dim=2))

    def _bear(self, features: Tensor, geometry: Geometry) -> Tensor:
        vectors, tensors = map(_softly_unit, self.axes(features, geometry))
        tensors = torch.cat([tensors, outer(vectors)], dim=1)
        products = (
            geometry.vectors.flatten(1, 2) @ vectors.mT,
            geometry.tensors.flatten(1, 2) @ tensors.mT,
        )
        return self.bearings(
            torch.cat([each.view(*features.shape[:2], -1) for each in products], 2)
        )


class _Mixture(nn.Module):
    """Fisher-Bingham densities (B, components, 13): each a constant, a vector and a matrix."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.constants, self.means = nn.Linear(width, _COMPONENTS), _Means(width, _COMPONENTS)

    def forward(self, features: Tensor, geometry: Geometry) -> Tensor:
        vectors, tensors = self.means(features, geometry)
        constants = self.constants(features.mean(dim=1))[..., None]
        # A rough vector becomes an exact one when a sharp tensor draws it to its axis.
        drawn = (_softly_unit(tensors).unflatten(2, (3, 3)) * vectors[:, :, None]).sum(dim=3)
        return torch.cat([3 * constants, 6 * (vectors + drawn), 12 * tensors], dim=2)


def _softly_unit(values: Tensor) -> Tensor:
    """Short ones stay short, since their direction is noise."""
    return values * (values.square().sum(dim=2, keepdim=True) + 0.01).rsqrt()
