"""Cutting a piece out of a cloud."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry.points import Indices, Points, Position

PAPER_VIEWPOINTS: tuple[Position, ...] = ((1, 0, 0), (0, 0, 1), (1, 0, 1), (-1, 0, 0), (-1, 1, 0))


@dataclass(frozen=True)
class Crop:
    """Removes the `count` points nearest to `position`.

    A position outside the shape is the paper's viewpoint; one on the surface cuts a round hole.
    """

    position: Position
    count: int

    def removed_indices(self, points: Points) -> Indices:
        """The rows that go, nearest first."""
        if not 0 < self.count < len(points):
            raise PFNetError(f"Cannot crop {self.count} of {len(points)} points.")
        offsets = points - self.position
        distances = np.einsum("ij,ij->i", offsets, offsets)
        near = np.flatnonzero(distances <= np.partition(distances, self.count)[self.count])
        return near[np.argsort(distances[near], kind="stable")[: self.count]]

    def removes(self, points: Points) -> NDArray[np.bool_]:
        """(N,): true for the rows that go."""
        missing = np.zeros(len(points), dtype=bool)
        missing[self.removed_indices(points)] = True
        return missing

    def split(self, points: Points) -> tuple[Points, Points]:
        """The partial cloud and the missing points, each in their order in `points`."""
        missing = self.removes(points)
        return points[~missing], points[missing]
