"""Training examples with one hole each, and a hint of where it is."""

import math
from collections import Counter
from collections.abc import Sequence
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
from pfnet_core.models.recipe import Recipe
from pfnet_core.sensors.augment import stretched, warped
from pfnet_core.sensors.crops import PAPER_COUNT, any_crop, paper_crop, removable_parts
from pfnet_core.taxonomy import category_number

_MAX_WARPED = 0.85
_FEW_SHAPES = 200


class HoleBatch(NamedTuple):
    cloud: Tensor
    """(B, input_size, 3), in each example's frame."""
    hole: Tensor
    """(B, 3), in each example's frame."""
    truth: Truth


class HoleBatchMaker:
    def __init__(self, shapes: Sequence[Shape], network: Network, recipe: Recipe) -> None:
        self.shapes, self.network, self.recipe = shapes, network, recipe
        self._category_sizes = Counter(shape.entry.category for shape in shapes)

    def __call__(self, indices: Indices, rng: np.random.Generator) -> HoleBatch:
        examples = [self._example(self.shapes[index], rng) for index in indices]
        clouds, holes, truths = zip(*examples, strict=True)
        truth = Truth(*map(torch.stack, zip(*truths, strict=True)))
        return HoleBatch(torch.stack(clouds), torch.stack(holes), truth)

    def _example(self, shape: Shape, rng: np.random.Generator) -> HoleBatch:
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
        return HoleBatch(given.cloud, given.hole, truth)

    def _varied(self, shape: Shape, rng: np.random.Generator) -> Shape:
        points = stretched(shape.points, rng) if self.recipe.augment else shape.points
        if self.recipe.warp and rng.random() < self._warp_chance(shape.entry.category):
            points = warped(points, rng)
        return Shape(shape.entry, points, shape.parts)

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
