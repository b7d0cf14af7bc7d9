"""The attention pyramid and its loss."""

import torch
from torch import Tensor, nn

from pfnet_core import ops
from pfnet_core.models.attention.blocks import NEIGHBOURHOOD
from pfnet_core.models.attention.config import PyramidConfig
from pfnet_core.models.attention.decoder import MID, Refiner, SeedDecoder
from pfnet_core.models.attention.encoder import Encoder, plane_loss
from pfnet_core.models.labelling import label_loss, part_loss
from pfnet_core.models.layers import mlp, towards_plus_z
from pfnet_core.models.network import Labelling, Network, Prediction, Truth
from pfnet_core.taxonomy import CATEGORIES, PART_NAMES

_LABELLED_IN_TRAINING = 256
_FOCUS_CANDIDATES = 256
_WEIGHTS = {
    "fine": 1.0,
    "unsquared": 1.0,
    "mid": 0.1,
    "evenness": 0.2,
    "coarse": 0.1,
    "first_seeds": 0.1,
    "plane": 1.0,
    "parts": 0.3,
    "category": 0.03,
}
"""Squared distances reward a safe blur, and Chamfer distance rewards clumps. "unsquared" pulls
points onto the surface, and "evenness" spreads them over it."""


class AttentionPyramid(Network):
    config: PyramidConfig
    segments = settles = replayable = True
    loss_follows_epoch = False

    def __init__(self, config: PyramidConfig) -> None:
        super().__init__(config)
        self.config, self.input_size = config, config.input_size
        self.place = mlp(7, 64, config.width)
        self.encoder = Encoder(config)
        self.seeds, self.refiner = SeedDecoder(config), Refiner(config)
        self.category = nn.Linear(2 * config.width, len(CATEGORIES))
        self.parts = PartHead(config.width)

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        signs = towards_plus_z(hole)
        cloud, hole = cloud * signs, hole[:, None] * signs

        def embed(points: Tensor) -> Tensor:
            offsets = points - hole
            return self.place(3 * torch.cat([points, offsets, offsets.norm(dim=2)[..., None]], 2))

        centres = self._token_centres(cloud, hole)
        tokens = self.encoder(cloud, centres, embed(centres))
        (*earlier, coarse), features = self.seeds(tokens, hole, embed)
        mid, fine = self.refiner(coarse, features, cloud, tokens.plane)
        levels = {"coarse": coarse * signs, "mid": mid * signs, "fine": fine * signs}
        anchors = torch.cat([centres, coarse.detach()], dim=1)
        anchor_features = torch.cat([tokens.features, features], dim=1)

        def parts_at(points: Tensor) -> Tensor:
            return self.parts(points * signs, anchors, anchor_features)

        labelled = {}
        if not self.training:
            logits = parts_at(torch.cat(list(levels.values()), dim=1))
            sizes = [level.shape[1] for level in levels.values()]
            labelled = dict(zip(levels, logits.split(sizes, dim=1), strict=True))
        return Prediction(
            levels,
            scales=(cloud * signs, centres * signs),
            labelling=Labelling(self.category(tokens.summary), labelled, parts_at),
            extras={"first_seeds": earlier[0] * signs, "planes": tokens.planes * signs[..., 2]},
        )

    def _token_centres(self, cloud: Tensor, hole: Tensor) -> Tensor:
        spread, spare = cloud[:, : self.config.tokens], cloud[:, self.config.tokens :]
        spare, count = spare[:, :_FOCUS_CANDIDATES], self.config.focus_tokens // 2
        at_rim = (spare - hole).norm(dim=2).topk(count, largest=False).indices
        across = (spare - hole * ops.constant((1, 1, -1), hole)).norm(dim=2)
        opposite = across.scatter(1, at_rim, torch.inf).topk(count, largest=False).indices
        return torch.cat([spread, ops.gather_points(spare, torch.cat([at_rim, opposite], 1))], 1)

    def loss(self, prediction: Prediction, truth: Truth, epoch: int) -> dict[str, Tensor]:
        labelling = prediction.labelling
        assert labelling is not None
        coarse, mid, fine = map(truth.from_frame, prediction.levels.values())
        spread = ops.farthest_points(truth.removed, MID)
        accuracy = ops.nearest_distances(fine, truth.removed)
        completeness = ops.nearest_distances(truth.removed, fine)
        some = slice(_LABELLED_IN_TRAINING)
        logits = labelling.at(truth.to_frame(truth.whole[:, some]))
        terms = {
            "fine": _root(accuracy.mean(dim=1) + completeness.mean(dim=1)),
            "unsquared": 5 * (torch.cat([accuracy, completeness], dim=1) + 1e-6).sqrt().mean(),
            "mid": _chamfer(mid, spread),
            "evenness": _root(ops.transport_distance(mid, spread)),
            "coarse": _chamfer(coarse, spread),
            "first_seeds": _chamfer(truth.from_frame(prediction.extras["first_seeds"]), spread),
            "plane": plane_loss(prediction.extras["planes"], truth),
            "parts": part_loss(logits, truth.whole_parts[:, some]),
            "category": label_loss(labelling.category, truth.category),
        }
        return {
            "loss": torch.stack([_WEIGHTS[name] * terms[name] for name in terms]).sum(),
            **terms,
        }


class PartHead(nn.Module):
    """Labels any point from its three nearest tokens or seeds, and its offsets from them."""

    def __init__(self, width: int, hidden: int = 48) -> None:
        super().__init__()
        self.anchor, self.offset = nn.Linear(width, hidden), nn.Linear(3, hidden)
        self.logits = nn.Linear(hidden, len(PART_NAMES))

    def forward(self, points: Tensor, anchors: Tensor, features: Tensor) -> Tensor:
        nearest = ops.neighbour_indices(points, anchors, 3).mT
        points, anchors = points / NEIGHBOURHOOD, anchors / NEIGHBOURHOOD
        gaps = (points[:, None] - ops.gather_neighbours(anchors, nearest)).square().sum(dim=3)
        shares = (-gaps).softmax(dim=1)[..., None]
        # `offset` is linear, so it can take the two ends apart, once each.
        from_anchors = self.anchor(features) - anchors @ self.offset.weight.T
        from_points = self.offset(points)
        first, second, third = (  # one at a time, so that they stay in the processor's cache
            share * (ops.gather_points(from_anchors, rows) + from_points).relu_()
            for rows, share in zip(nearest.unbind(dim=1), shares.unbind(dim=1), strict=True)
        )
        return self.logits(first + second + third)


def _chamfer(level: Tensor, target: Tensor) -> Tensor:
    return _root(torch.add(*ops.chamfer_distance(level, target)))


def _root(distances: Tensor) -> Tensor:
    """The root of each shape's distance, so that hard shapes do not drown the rest."""
    return (50 * distances).clamp(min=1e-8).sqrt().mean()
