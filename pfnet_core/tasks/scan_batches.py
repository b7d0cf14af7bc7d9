"""Training examples for the models of scans: shapes, scanned on the device."""

from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np
import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.datasets import Shape
from pfnet_core.geometry import Indices
from pfnet_core.sensors.depth import with_enclosed
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.mixture import sensor_counts
from pfnet_core.sensors.surfaces import Surfaces
from pfnet_core.tasks.task import BatchT
from pfnet_core.taxonomy import category_number

Simulation = Callable[[Surfaces, Tensor, tuple[int, ...], Draws], BatchT]
"""From surfaces, their categories and `sensor_counts`, to a batch."""

_CACHED_SURFACES = 30_000
"""About 3 GB."""


class ScanBatchMaker(Generic[BatchT]):
    def __init__(
        self,
        shapes: Sequence[Shape],
        simulate: Simulation[BatchT],
        device: torch.device,
        *,
        enclosed: bool,
    ) -> None:
        """`enclosed` says whether `simulate` reads that field, which is slow to find."""
        self._shapes, self._simulate, self._enclosed = shapes, simulate, enclosed
        self._generator, self._examples = torch.Generator(device), ops.Replayed(self._make)
        self._cache: dict[int, tuple[Surfaces, int]] = {}

    def __call__(self, indices: Indices, rng: np.random.Generator) -> BatchT:
        surfaces, categories = zip(*self._prepared(indices.tolist()), strict=True)
        device = self._generator.device
        self._generator.manual_seed(int(rng.integers(2**63)))
        return self._examples(
            Surfaces.joined(surfaces, device),
            ops.sent(torch.tensor(categories), device),
            sensor_counts(len(indices), rng.random()),
            self._generator,
        )

    def _prepared(self, indices: list[int]) -> list[tuple[Surfaces, int]]:
        """Each shape's surface and category."""
        shapes = {index: self._shapes[index] for index in indices if index not in self._cache}
        new = {}
        if shapes:
            joined = Surfaces.joined([*map(Surfaces.of, shapes.values())], self._generator.device)
            marked = with_enclosed(joined) if self._enclosed else joined
            joined = Surfaces.joined([marked], torch.device("cpu"))
            for at, (index, shape) in enumerate(shapes.items()):
                new[index] = joined.take(slice(at, at + 1)), category_number(shape.entry.category)
        if len(self._cache) < _CACHED_SURFACES:
            self._cache |= new
        return [new.get(index) or self._cache[index] for index in indices]

    def _make(
        self,
        surfaces: Surfaces,
        category: Tensor,
        counts: tuple[int, ...],
        generator: torch.Generator,
    ) -> BatchT:
        return self._simulate(surfaces, category, counts, Draws(generator, len(category)))
