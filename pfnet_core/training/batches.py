"""A run's batches. Each follows from the seed and its step alone, which makes resuming exact."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor
from torch.utils._pytree import tree_map_only

from pfnet_core import ops
from pfnet_core.datasets import Shape
from pfnet_core.geometry import Indices
from pfnet_core.models.network import Predictor
from pfnet_core.models.recipe import Recipe
from pfnet_core.tasks.task import task_of
from pfnet_core.training.data import chances_of
from pfnet_core.training.distributed import Team

_ORDER_STREAM, _EXAMPLE_STREAM = 0, 1


class Batches:
    """It chooses each step's shapes, and the network's task makes the batch of them."""

    def __init__(
        self, sets: Sequence[Sequence[Shape]], network: Predictor, recipe: Recipe, team: Team
    ) -> None:
        """`sets` are each data set's training shapes. A team's processes share every batch."""
        shapes, task = [shape for each in sets for shape in each], task_of(network, recipe)
        self.steps_per_epoch = math.ceil(len(shapes) / recipe.batch_size)
        self._recipe, self._team, self._count = recipe, team, len(shapes)
        self._make = task.batch_maker(network, shapes, team.device)
        weighted = recipe.balance_categories or len(sets) > 1
        self._chances = chances_of(sets, recipe) if weighted else None
        self._last_order: tuple[int, Indices] | None = None

    def __getitem__(self, step: int) -> Any:
        rank, size = self._team.rank, self._team.size
        epoch, position = divmod(step, self.steps_per_epoch)
        if self._last_order is None or self._last_order[0] != epoch:
            self._last_order = epoch, self._order(epoch)
        rng = np.random.default_rng([self._recipe.seed, _EXAMPLE_STREAM + rank, step])
        batch = self._make(self._last_order[1][position, rank::size], rng)
        return tree_map_only(Tensor, lambda each: ops.sent(each, self._team.device), batch)

    def _order(self, epoch: int) -> Indices:
        """(steps_per_epoch, batch_size) indices. The last batch is filled up from the first."""
        rng = np.random.default_rng([self._recipe.seed, _ORDER_STREAM, epoch])
        size = (self.steps_per_epoch, self._recipe.batch_size)
        if self._chances is None:
            return np.resize(rng.permutation(self._count), size)
        return rng.choice(self._count, size, p=self._chances)
