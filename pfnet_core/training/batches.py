"""Training batches. Each follows from the seed and its step alone, which makes resuming exact."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pfnet_core.datasets import Shape
from pfnet_core.geometry import PAPER_VIEWPOINTS, Frame, Indices, Transform
from pfnet_core.geometry.points import rows_of
from pfnet_core.models.network import Network, Truth
from pfnet_core.models.preparation import prepare_input
from pfnet_core.sensors.augment import stretched, warped
from pfnet_core.sensors.crops import PAPER_COUNT, any_crop, paper_crop, removable_parts
from pfnet_core.taxonomy import category_number
from pfnet_core.training.recipe import Recipe

_MAX_WARPED = 0.85
_FEW_SHAPES = 200
_ORDER_STREAM, _EXAMPLE_STREAM = 0, 1


class Batch(NamedTuple):
    cloud: Tensor
    """(B, input_size, 3), in each example's frame."""
    hole: Tensor
    """(B, 3), in each example's frame."""
    truth: Truth

    def to(self, device: torch.device) -> "Batch":
        tensors = self.cloud, self.hole, *self.truth
        cloud, hole, *truth = (each.to(device, non_blocking=each.is_pinned()) for each in tensors)
        return Batch(cloud, hole, Truth(*truth))


@dataclass(frozen=True)
class Batches:
    shapes: Sequence[Shape]
    network: Network
    recipe: Recipe
    rank: int = 0
    processes: int = 1
    """Each process of a team makes its own share of every batch."""

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.shapes) / self.recipe.batch_size)

    @cached_property
    def _category_sizes(self) -> Counter[str]:
        return Counter(shape.entry.category for shape in self.shapes)

    @cached_property
    def _balanced_chances(self) -> NDArray[np.float64]:
        sizes = np.array([self._category_sizes[shape.entry.category] for shape in self.shapes])
        return sizes**-0.5 / (sizes**-0.5).sum()

    def __getitem__(self, step: int) -> Batch:
        epoch, position = divmod(step, self.steps_per_epoch)
        rng = np.random.default_rng([self.recipe.seed, _EXAMPLE_STREAM + self.rank, step])
        rows = self._order(epoch)[position, self.rank :: self.processes]
        examples = [self._example(self.shapes[row], rng) for row in rows]
        clouds, holes, truths = zip(*examples, strict=True)
        truth = Truth(*map(torch.stack, zip(*truths, strict=True)))
        return Batch(torch.stack(clouds), torch.stack(holes), truth)

    def _order(self, epoch: int) -> Indices:
        """(steps_per_epoch, batch_size) rows. The last batch is filled up from the first."""
        rng = np.random.default_rng([self.recipe.seed, _ORDER_STREAM, epoch])
        size = (self.steps_per_epoch, self.recipe.batch_size)
        if not self.recipe.balance_categories:
            return np.resize(rng.permutation(len(self.shapes)), size)
        return rng.choice(len(self.shapes), size, p=self._balanced_chances)

    def _example(self, shape: Shape, rng: np.random.Generator) -> Batch:
        complete = self._varied(shape, rng).drawn(rng)
        cloud, parts = complete.points, torch.from_numpy(complete.parts).long()
        gone = self._what_goes(complete, rng)
        partial, missing = (rows_of(cloud, np.flatnonzero(each)) for each in (~gone, gone))
        hole = missing.mean(axis=0) + rng.normal(0, rng.uniform(0, self.recipe.hole_jitter), 3)
        frame = Frame()
        if self.network.config.frame_rule == "hole":
            frame = Frame.around_hole(partial, hole)
        elif self.network.config.frame_rule == "visible":
            frame = Frame.of_complete(partial)
        given = prepare_input(partial, hole, Transform(frame), self.network.input_size, rng)
        # The draw is in random order, so cutting or repeating it keeps the region's density.
        rows = np.resize(np.flatnonzero(gone), PAPER_COUNT)
        points = torch.from_numpy(cloud).float()
        truth = Truth(
            removed=points[rows],
            removed_parts=parts[rows],
            whole=points,
            whole_parts=parts,
            category=torch.tensor(category_number(shape.entry.category)),
            centre=torch.tensor([frame.centre]),
            radius=torch.tensor([[frame.radius]]),
        )
        return Batch(given.cloud, given.hole, truth)

    def _varied(self, shape: Shape, rng: np.random.Generator) -> Shape:
        points = stretched(shape.points, rng) if self.recipe.augment else shape.points
        if self.recipe.warp and rng.random() < self._warp_chance(shape.entry.category):
            points = warped(points, rng)
        return replace(shape, points=points)

    def _warp_chance(self, category: str) -> float:
        """Small categories are the ones that get learnt by heart. Large ones vary by themselves."""
        return _MAX_WARPED * min(1, math.sqrt(_FEW_SHAPES / self._category_sizes[category]))

    def _what_goes(self, complete: Shape, rng: np.random.Generator) -> NDArray[np.bool_]:
        chance = rng.random()
        if chance < self.recipe.paper_crop_share:
            return paper_crop(int(rng.integers(len(PAPER_VIEWPOINTS)))).removes(complete.points)
        if chance >= 1 - self.recipe.part_crop_share and (parts := removable_parts(complete)):
            return complete.parts == rng.choice(parts)
        shares = self.recipe.smallest_crop, self.recipe.largest_crop
        return any_crop(complete.points, rng, shares).removes(complete.points)
