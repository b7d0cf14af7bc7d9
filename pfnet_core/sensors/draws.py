"""Random numbers for a batch, from a generator of its own."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor


@dataclass(frozen=True)
class Draws:
    """Each method gives a row for every example: (size, 1), unless it is told another shape."""

    generator: torch.Generator
    size: int

    @classmethod
    def seeded(cls, seed: int, size: int, device: torch.device | str = "cpu") -> "Draws":
        return cls(torch.Generator(device).manual_seed(seed), size)

    def resized(self, size: int) -> "Draws":
        return replace(self, size=size)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self._empty(shape).uniform_(low, high, generator=self.generator)

    def normal(self, *shape: int) -> Tensor:
        return self._empty(shape).normal_(generator=self.generator)

    def chance(self, share: float) -> Tensor:
        return self.uniform(0, 1) < share

    def integer(self, end: int) -> Tensor:
        return self.uniform(0, end).long().clamp(max=end - 1)

    def direction(self) -> Tensor:
        """(size, 3) unit vectors."""
        return torch.nn.functional.normalize(self.normal(3), dim=1)

    def indices(self, weights: Tensor, count: int) -> Tensor:
        """(size, count), rising, in proportion to `weights` (size, n), with the fewest repeats."""
        totals = weights.cumsum(dim=1)
        marks = (torch.arange(count, device=weights.device) + self.uniform(0.01, 0.99)) / count
        return torch.searchsorted(totals, marks * totals[:, -1:]).clamp(max=weights.shape[1] - 1)

    def _empty(self, shape: tuple[int, ...]) -> Tensor:
        return torch.empty(self.size, *(shape or (1,)), device=self.generator.device)
