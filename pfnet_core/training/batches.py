"""Training batches. Each follows from the seed and its step alone, which makes resuming exact."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pfnet_core.datasets import Shape
from pfnet_core.datasets.crops import PAPER_COUNT, any_crop, paper_crop, removable_parts
from pfnet_core.geometry import PAPER_VIEWPOINTS, Frame, Indices, View
from pfnet_core.geometry.points import rows_of
from pfnet_core.models.network import Network, Truth
from pfnet_core.models.preparation import prepare_input
from pfnet_core.taxonomy import category_number
from pfnet_core.training.recipe import Recipe

_STRETCH = 0.12
_ORDER_STREAM, _EXAMPLE_STREAM = 0, 1


class Batch(NamedTuple):
    cloud: Tensor
    """(B, input_size, 3), in each example's frame."""
    hole: Tensor
    """(B, 3), in each example's frame."""
    truth: Truth

    def to(self, device: torch.device) -> "Batch":
        truth = Truth(*(tensor.to(device) for tensor in self.truth))
        return Batch(self.cloud.to(device), self.hole.to(device), truth)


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
        categories = [shape.entry.category for shape in self.shapes]
        counts = Counter(categories)
        weights = np.array([counts[category] for category in categories]) ** -0.5
        return rng.choice(len(self.shapes), size, p=weights / weights.sum())

    def _example(self, shape: Shape, rng: np.random.Generator) -> Batch:
        if self.recipe.augment:
            stretch = rng.uniform(1 - _STRETCH, 1 + _STRETCH, 3)
            shape = replace(shape, points=np.asfortranarray(shape.points) * stretch)
        whole = shape.drawn(rng)
        cloud, parts = whole.points, torch.from_numpy(whole.parts).long()
        gone = self._what_goes(whole, rng)
        visible, removed = (rows_of(cloud, np.flatnonzero(each)) for each in (~gone, gone))
        hole = removed.mean(axis=0) + rng.normal(0, rng.uniform(0, self.recipe.hole_jitter), 3)
        frame = Frame()
        if self.network.config.frame_rule == "hole":
            frame = Frame.around_hole(visible, hole)
        elif self.network.config.frame_rule == "visible":
            frame = Frame.of_complete(visible)
        given = prepare_input(visible, hole, View(frame), self.network.input_size, rng)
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

    def _what_goes(self, whole: Shape, rng: np.random.Generator) -> NDArray[np.bool_]:
        chance = rng.random()
        if chance < self.recipe.paper_crop_share:
            return paper_crop(int(rng.integers(len(PAPER_VIEWPOINTS)))).removes(whole.points)
        if chance >= 1 - self.recipe.part_crop_share and (parts := removable_parts(whole)):
            return whole.parts == rng.choice(parts)
        shares = self.recipe.smallest_crop, self.recipe.largest_crop
        return any_crop(whole.points, rng, shares).removes(whole.points)
