"""Training examples with one hole each, and a hint of where it is."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.datasets import CLOUD_SIZE, Shape
from pfnet_core.geometry import PAPER_VIEWPOINTS, Indices
from pfnet_core.geometry.frame import HOLE_PULL, HOLE_REACH
from pfnet_core.models.network import Network, Truth
from pfnet_core.models.recipe import Recipe
from pfnet_core.sensors import crops
from pfnet_core.sensors.augment import stretched, warped
from pfnet_core.sensors.draws import Draws
from pfnet_core.taxonomy import UNLABELLED, category_number

_MAX_WARPED = 0.85
_FEW_SHAPES = 200


class HoleBatch(NamedTuple):
    cloud: Tensor
    """(B, input_size, 3), in each example's frame."""
    hole: Tensor
    """(B, 3), in each example's frame."""
    truth: Truth


class HoleBatchMaker:
    """The host draws each shape's points, and the device does the rest."""

    def __init__(
        self, shapes: Sequence[Shape], network: Network, recipe: Recipe, device: torch.device
    ) -> None:
        self.shapes, self.network, self.recipe = shapes, network, recipe
        self._category_sizes = Counter(shape.entry.category for shape in shapes)
        self._generator, self._examples = torch.Generator(device), ops.Replayed(self._make)

    def __call__(self, indices: Indices, rng: np.random.Generator) -> HoleBatch:
        drawn = [self.shapes[index].drawn(rng) for index in indices]
        given = (
            np.array([each.points for each in drawn], np.float32),
            np.array([each.parts for each in drawn]),
            np.array([category_number(each.entry.category) for each in drawn], np.int64),
            np.array([[self._warp_chance(each.entry.category)] for each in drawn], np.float32),
        )
        self._generator.manual_seed(int(rng.integers(2**63)))
        device = self._generator.device
        return self._examples(
            *(ops.sent(torch.from_numpy(each), device) for each in given), self._generator
        )

    def _warp_chance(self, category: str) -> float:
        """Small categories are the ones that get learnt by heart. Large ones vary by themselves."""
        return _MAX_WARPED * min(1, math.sqrt(_FEW_SHAPES / self._category_sizes[category]))

    def _make(
        self,
        drawn: Tensor,
        parts: Tensor,
        category: Tensor,
        warps: Tensor,
        generator: torch.Generator,
    ) -> HoleBatch:
        draws, parts = Draws(generator, len(drawn)), parts.long()
        complete = self._varied(drawn, warps, draws)
        gone = self._what_goes(complete, parts, draws)
        hole = _mean(complete, gone) + draws.normal(1, 3) * draws.uniform(
            0, self.recipe.hole_jitter, 1, 1
        )
        partial = ops.gather_points(complete, _repeated(~gone, CLOUD_SIZE))
        centre, radius = self._frame(partial, _mean(complete, ~gone), hole)
        cloud, size = (partial - centre) / radius, self.network.input_size
        order = ops.farthest_indices(cloud, min(size, CLOUD_SIZE))
        # As in `prepare_input`, a cloud that is too small starts again.
        ranks = torch.arange(size, device=cloud.device) % (~gone).sum(dim=1, keepdim=True)
        # The draw is in random order, so cutting or repeating it keeps the region's density.
        missing = _repeated(gone, crops.PAPER_COUNT)
        truth = Truth(
            removed=ops.gather_points(complete, missing),
            removed_parts=parts.gather(1, missing),
            whole=complete,
            whole_parts=parts,
            category=category,
            centre=centre,
            radius=radius,
        )
        cloud = ops.gather_points(cloud, order.gather(1, ranks))
        return HoleBatch(cloud, truth.to_frame(hole)[:, 0], truth)

    def _varied(self, drawn: Tensor, warps: Tensor, draws: Draws) -> Tensor:
        """Back in the unit sphere, as far as the draw itself is."""
        varied = stretched(drawn, draws) if self.recipe.augment else drawn
        if self.recipe.warp:
            varied = warped(varied, draws).where((draws.uniform(0, 1) < warps)[..., None], varied)
        varied = varied - (varied - drawn).mean(dim=1, keepdim=True)
        return (varied * (_radius(drawn) / _radius(varied))).contiguous()

    def _what_goes(self, complete: Tensor, parts: Tensor, draws: Draws) -> Tensor:
        recipe, lot = self.recipe, draws.uniform(0, 1)
        paper = lot < recipe.paper_crop_share
        viewpoint = draws.direction() * draws.uniform(*crops.VIEWPOINT_DISTANCES)
        position = viewpoint.where(draws.chance(0.5), complete[:, 0])
        papers = ops.constant(PAPER_VIEWPOINTS, complete)
        position = papers[draws.integer(len(papers))[:, 0]].where(paper, position)
        count = (CLOUD_SIZE * draws.uniform(recipe.smallest_crop, recipe.largest_crop)).round()
        order = (complete - position[:, None]).square().sum(dim=2).argsort(dim=1, stable=True)
        near = torch.arange(CLOUD_SIZE, device=order.device) < count.where(
            ~paper, crops.PAPER_COUNT
        )
        gone = torch.empty_like(near).scatter_(1, order, near)
        if not recipe.part_crop_share:
            return gone
        shares = complete.new_zeros(len(parts), UNLABELLED + 1)
        shares.scatter_add_(1, parts, torch.full_like(complete[..., 0], 1 / CLOUD_SIZE))
        removable = (shares >= crops.SMALLEST_PART) & (shares <= crops.LARGEST_SHARE)
        by_part = ~paper & (lot >= 1 - recipe.part_crop_share) & removable.any(dim=1, keepdim=True)
        return (parts == draws.indices(removable.float(), 1)).where(by_part, gone)

    def _frame(self, partial: Tensor, centroid: Tensor, hole: Tensor) -> tuple[Tensor, Tensor]:
        """Each example's centre and radius, as `Frame` finds them for one."""
        rule = self.network.config.frame_rule
        if rule == "complete":
            return torch.zeros_like(hole), torch.ones_like(hole[..., :1])
        if rule == "visible":
            return centroid, _radius(partial - centroid)
        centre = centroid.lerp(hole, HOLE_PULL)
        return centre, _radius(partial - centre).maximum(HOLE_REACH * _radius(hole - centre))


def _repeated(mask: Tensor, count: int) -> Tensor:
    """(B, count): where `mask` (B, n) is true, in order, and again from the first if need be."""
    totals = mask.cumsum(dim=1)
    return torch.searchsorted(totals, 1 + torch.arange(count, device=mask.device) % totals[:, -1:])


def _mean(clouds: Tensor, mask: Tensor) -> Tensor:
    return (mask / mask.sum(dim=1, keepdim=True))[:, None] @ clouds


def _radius(clouds: Tensor) -> Tensor:
    return clouds.norm(dim=2, keepdim=True).amax(dim=1, keepdim=True)
