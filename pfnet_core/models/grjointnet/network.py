"""GRJointNet and its losses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pfnet_core import ops
from pfnet_core.models.grjointnet.config import GRJointNetConfig
from pfnet_core.models.grjointnet.sparse import draw_sparse
from pfnet_core.models.grjointnet.volume import VolumeNet, Volumes
from pfnet_core.models.labelling import (
    generated_part_loss,
    label_loss,
    part_loss,
    part_probabilities,
)
from pfnet_core.models.layers import mlp
from pfnet_core.models.network import Labelling, Network, Prediction, Truth
from pfnet_core.ops.gridding import EMPTY, grid_positions, place_in_cell
from pfnet_core.taxonomy import CATEGORIES

GRID = 32
_CHILDREN = 4
_LABELLED_AT_ONCE = 512
"""So that their features stay in the processor's cache."""
_GUIDED_REACH = 0.1
"""The unit of the guided head's offsets: a cell and a half."""
_EMPTY_LOGIT = -8.5
"""Where a guided grid starts, since nearly all of it stays empty."""


class GRJointNet(Network):
    config: GRJointNetConfig
    regenerates_whole = segments = replayable = True

    def __init__(self, config: GRJointNetConfig) -> None:
        super().__init__(config)
        self.config, self.input_size = config, config.input_size
        self.volume = VolumeNet(4 if config.guided else 1, config)
        sampled = 8 * sum(config.channels[:3])
        if config.guided:
            sampled += 8 * 2 + 3 * 4
        self.offsets = mlp(sampled + config.parts, *config.head_widths, 3 * _CHILDREN)
        self.dense_parts = mlp(sampled, *config.head_widths, config.parts)
        self.mix_parts = mlp(config.part_rank, config.parts) if config.part_rank else nn.Identity()
        self.category = mlp(config.bottleneck, len(CATEGORIES))

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        given = ops.gridding(cloud, GRID)
        volumes = self.volume(_with_guides(given, hole) if self.config.guided else given[..., None])
        added_logits = 2 * volumes.added + _EMPTY_LOGIT
        added = added_logits.sigmoid() if self.config.guided else volumes.added.relu()
        sparse, drawn = self._draw(cloud, given, added)

        def parts_at(points: Tensor) -> Tensor:
            return self.mix_parts(ops.grid_lookup(volumes.parts, points))

        category = self.category(volumes.code)
        sparse_parts = parts_at(sparse)
        fine = torch.stack([given, added.detach()], dim=-1).movedim(-1, 1)
        features = self._sample(volumes, fine, sparse)
        offsets = self.offsets(
            torch.cat([*features, part_probabilities(sparse_parts, category)], 2)
        )
        reach = _GUIDED_REACH if self.config.guided else 1.0
        dense = (sparse[:, :, None] + reach * offsets.unflatten(2, (_CHILDREN, 3))).flatten(1, 2)
        step = dense.shape[1] // self.config.labelled_in_training if self.training else 1
        slices = dense[:, ::step].split(_LABELLED_AT_ONCE, dim=1)
        dense_parts = torch.cat(
            [self.dense_parts(torch.cat(self._sample(volumes, fine, s), 2)) for s in slices], 1
        )
        return Prediction(
            levels={"sparse": sparse, "dense": dense},
            grids={"input": given, "completed": given + added},
            labelling=Labelling(category, {"sparse": sparse_parts, "dense": dense_parts}, parts_at),
            new=drawn[..., None].expand(-1, -1, _CHILDREN).flatten(1)
            if self.config.guided
            else None,
            extras={"added_logits": added_logits},
        )

    def _draw(self, cloud: Tensor, given: Tensor, added: Tensor) -> tuple[Tensor, Tensor]:
        if not self.config.guided:
            chances = (ops.cell_weights((given + added).detach()) >= EMPTY).to(cloud.dtype)
            cells = chances.sum(dim=1)
            return draw_sparse(given + added, chances, cloud, cells / (cells + cloud.shape[1]))
        # A grid's weight grows with its surface's area, so both pieces get the same density.
        new, old = (grid.detach().sum(dim=(1, 2, 3)) for grid in (added, given))
        chances = ops.cell_weights(added.detach()) ** 3
        return draw_sparse(added, chances, cloud, (new / (new + old)).clamp(0.1, 0.6))

    def _sample(self, volumes: Volumes, fine: Tensor, points: Tensor) -> list[Tensor]:
        features = [ops.cubic_features(volume, points) for volume in volumes.features]
        if self.config.guided:
            features.append(8 * ops.cubic_features(fine, points))
            features += [2 * place_in_cell(points.detach(), GRID >> k) - 1 for k in range(4)]
        return features

    def loss(self, prediction: Prediction, truth: Truth, epoch: int) -> dict[str, Tensor]:
        labelling = prediction.labelling
        assert labelling is not None
        levels = {name: truth.from_frame(level) for name, level in prediction.levels.items()}
        complete = truth.to_frame(truth.whole)
        terms = {name: self._distance(level, truth.whole) for name, level in levels.items()}
        sparse = prediction.levels["sparse"]
        terms["gridding"] = ops.gridding_loss(sparse, complete, self.config.loss_grid).mean()
        terms["category"] = label_loss(labelling.category, truth.category)
        some = slice(None if not self.config.guided else 1024)
        terms["parts"] = part_loss(
            labelling.at(complete[:, some]), truth.whole_parts[:, some]
        ) + sum(
            generated_part_loss(labelling.levels[name], level, truth.whole, truth.whole_parts)
            for (name, level), first in zip(levels.items(), self.config.part_epochs, strict=True)
            if epoch >= first
        )
        if not self.config.guided:
            shape = terms["sparse"] + terms["dense"] + 0.1 * terms["gridding"]
            return {"loss": 0.8 * shape + 0.2 * (terms["parts"] + terms["category"]), **terms}
        missing = ops.gridding(truth.to_frame(truth.removed), GRID)
        terms["grid"] = binary_cross_entropy_with_logits(prediction.extras["added_logits"], missing)
        shape = terms["dense"] + 0.2 * terms["sparse"] + terms["gridding"] + 150 * terms["grid"]
        return {"loss": shape + 0.4 * terms["parts"] + 0.1 * terms["category"], **terms}

    def _distance(self, level: Tensor, truth: Tensor) -> Tensor:
        distances = torch.add(*ops.chamfer_distance(level, truth))
        return (50 * distances).sqrt().mean() if self.config.guided else distances.mean()


def _with_guides(given: Tensor, hole: Tensor) -> Tensor:
    """(B, N, N, N, 4): the grid, its mirror image, nearness to the hole, and height."""
    axis = grid_positions(torch.arange(GRID, device=given.device), GRID)
    x, y, z = (axis - hole[..., None]).square().mul(-4).exp().unbind(dim=1)
    near = x[:, :, None, None] * y[:, None, :, None] * z[:, None, None, :]
    height = axis[:, None].expand_as(given)
    return torch.stack([8 * given, 8 * given.flip(3), near, 0.3 * height], dim=-1)
