"""A run's batches. Each follows from the seed and its step alone, which makes resuming exact."""

import gc
import math
import os
import shutil
import sys
from collections.abc import Generator, Iterator, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from pfnet_core.datasets import Shape
from pfnet_core.geometry import Indices
from pfnet_core.models.network import Predictor
from pfnet_core.models.recipe import Recipe
from pfnet_core.tasks.task import task_of
from pfnet_core.training.data import chances_of
from pfnet_core.training.distributed import Team

_ORDER_STREAM, _EXAMPLE_STREAM = 0, 1
_MAX_WORKERS = 16
_BATCHES_A_WORKER = 4
"""In shared memory: two that wait, and as many again to spare."""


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
        self._on_device = task.batches_on_device
        weighted = recipe.balance_categories or len(sets) > 1
        self._chances = chances_of(sets, recipe) if weighted else None
        self._last_order: tuple[int, Indices] | None = None

    def __getitem__(self, step: int) -> Any:
        rank, size = self._team.rank, self._team.size
        epoch, position = divmod(step, self.steps_per_epoch)
        if self._last_order is None or self._last_order[0] != epoch:
            self._last_order = epoch, self._order(epoch)
        rng = np.random.default_rng([self._recipe.seed, _EXAMPLE_STREAM + rank, step])
        return self._make(self._last_order[1][position, rank::size], rng)

    def feed(self, steps: range) -> Generator[Any, None, None]:
        """The batches of `steps`, in order, made ahead on the cores that a GPU leaves idle."""
        workers = 0 if self._on_device else _spare_cores(self._team.device)
        if workers:
            # Making a batch here also lets the workers inherit the compiled loops.
            size = sum(tensor.nbytes for tensor in _tensors_in(self[steps.start]))
            room = shutil.disk_usage("/dev/shm").free  # Docker's is tiny
            workers = min(workers, room // (_BATCHES_A_WORKER * size))
        if not workers:
            yield from map(self.__getitem__, steps)
            return
        gc.collect()  # a worker that freed CUDA garbage would crash
        yield from DataLoader(
            cast(Any, self),
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            pin_memory=self._team.device.type == "cuda",
            multiprocessing_context="fork",
            # Ctrl+C is meant for the trainer, which needs its workers until it has saved.
            worker_init_fn=lambda _: os.setpgrp(),
        )

    def _order(self, epoch: int) -> Indices:
        """(steps_per_epoch, batch_size) indices. The last batch is filled up from the first."""
        rng = np.random.default_rng([self._recipe.seed, _ORDER_STREAM, epoch])
        size = (self.steps_per_epoch, self._recipe.batch_size)
        if self._chances is None:
            return np.resize(rng.permutation(self._count), size)
        return rng.choice(self._count, size, p=self._chances)


def to_device(batch: Any, device: torch.device) -> Any:
    if isinstance(batch, Tensor):
        return batch.to(device, non_blocking=batch.is_pinned())
    if hasattr(batch, "_make"):  # a NamedTuple
        return batch._make(to_device(field, device) for field in batch)
    return batch


def _tensors_in(batch: Any) -> Iterator[Tensor]:
    if isinstance(batch, Tensor):
        yield batch
    elif isinstance(batch, tuple):
        for field in batch:
            yield from _tensors_in(field)


def _spare_cores(device: torch.device) -> int:
    # Elsewhere processes do not fork safely, and each would need its own copy of the shapes.
    if device.type == "cpu" or sys.platform != "linux":
        return 0
    return min(torch.get_num_threads() - 1, _MAX_WORKERS)
