"""Training examples for any-scan: shapes, scanned on the device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.datasets import Shape
from pfnet_core.geometry import Indices
from pfnet_core.models.any_scan.examples import Examples, sensor_counts, simulate
from pfnet_core.sensors.depth import with_enclosed
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.surfaces import Surfaces
from pfnet_core.taxonomy import category_number

_CACHED_SURFACES = 30_000
"""About 3 GB."""


class ScanBatchMaker:
    def __init__(
        self, shapes: Sequence[Shape], input_size: int, augment: bool, device: torch.device
    ) -> None:
        self._shapes, self._input_size, self._augment = shapes, input_size, augment
        self._generator, self._examples = torch.Generator(device), ops.Replayed(self._make)
        self._cache: dict[int, tuple[Surfaces, int]] = {}

    def __call__(self, indices: Indices, rng: np.random.Generator) -> Examples:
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
            joined = Surfaces.joined([with_enclosed(joined)], torch.device("cpu"))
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
    ) -> Examples:
        draws = Draws(generator, len(category))
        return simulate(surfaces, category, self._input_size, counts, draws, augment=self._augment)
