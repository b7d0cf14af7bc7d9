"""Training batches. Each follows from the seed and its step alone, which makes resuming exact."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pfnet_core.datasets import Shape
from pfnet_core.datasets.crops import any_crop, paper_crop
from pfnet_core.geometry import PAPER_VIEWPOINTS, Frame, Indices
from pfnet_core.models.network import Network
from pfnet_core.models.preparation import prepare_input
from pfnet_core.training.recipe import Recipe

_STRETCH = 0.12
_ORDER_STREAM, _EXAMPLE_STREAM = 0, 1


class Batch(NamedTuple):
    cloud: Tensor
    """(B, input_size, 3), in each example's frame."""
    hole: Tensor
    """(B, 3), in each example's frame."""
    truth: Tensor
    """(B, output_size, 3): the removed points, in the complete shape's unit sphere."""
    centre: Tensor
    """(B, 1, 3): each frame, in that sphere."""
    radius: Tensor
    """(B, 1, 1)."""


@dataclass(frozen=True)
class Batches:
    shapes: Sequence[Shape]
    network: Network
    recipe: Recipe

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.shapes) / self.recipe.batch_size)

    def __getitem__(self, step: int) -> Batch:
        epoch, position = divmod(step, self.steps_per_epoch)
        rng = np.random.default_rng([self.recipe.seed, _EXAMPLE_STREAM, step])
        examples = [self._example(self.shapes[row], rng) for row in self._order(epoch)[position]]
        return Batch(*map(torch.stack, zip(*examples, strict=True)))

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
            shape = replace(shape, points=shape.points * stretch)
        cloud = shape.draw(rng)
        if rng.random() < self.recipe.paper_crop_share:
            crop = paper_crop(int(rng.integers(len(PAPER_VIEWPOINTS))))
        else:
            crop = any_crop(cloud, rng)
        visible, removed = crop.split(cloud)
        hole = removed.mean(axis=0) + rng.normal(0, rng.uniform(0, self.recipe.hole_jitter), 3)
        by_hole = self.network.config.frame_rule == "hole"
        frame = Frame.around_hole(visible, hole) if by_hole else Frame()
        given = prepare_input(visible, hole, frame, self.network.input_size, rng)
        # The draw is in random order, so cutting or repeating it keeps the region's density.
        truth = torch.from_numpy(np.resize(removed, (self.network.output_size, 3))).float()
        centre, radius = torch.tensor([frame.centre]), torch.tensor([[frame.radius]])
        return Batch(given.cloud, given.hole, truth, centre, radius)
