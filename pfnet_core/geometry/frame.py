"""The centre and scale in which a network sees a shape."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pfnet_core.errors import PFNetError
from pfnet_core.geometry.points import Points, Position, as_position

HOLE_PULL = 0.25
"""How far a frame's centre lies from the points' centroid, as a share of the way to a hole."""

HOLE_REACH = 1.5
"""How far a frame reaches towards a hole, in multiples of its distance from the centre.

Stored weights depend on this number: see docs/conventions.md.
"""


@dataclass(frozen=True)
class Frame:
    """The sphere that a network sees as the unit sphere."""

    centre: Position = (0.0, 0.0, 0.0)
    radius: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "centre", as_position(self.centre, "a frame's centre"))
        if not 0 < self.radius < np.inf:
            raise PFNetError(f"A frame needs a positive, finite radius, not {self.radius}.")

    @classmethod
    def of_complete(cls, points: Points) -> "Frame":
        """The papers' frame: the complete shape's centroid and its farthest point."""
        centre = points.mean(axis=0, dtype=np.float64)
        return cls(as_position(centre), _farthest(points, centre))

    @classmethod
    def around_hole(cls, partial: Points, hole: ArrayLike) -> "Frame":
        """A guess at the complete shape's frame, from what a scan can supply."""
        hole = np.asarray(hole, dtype=np.float64)
        centre = (1 - HOLE_PULL) * partial.mean(axis=0, dtype=np.float64) + HOLE_PULL * hole
        reach = HOLE_REACH * float(np.linalg.norm(hole - centre))
        return cls(as_position(centre), max(_farthest(partial, centre), reach))

    def normalise(self, points: ArrayLike) -> Points:
        return (np.asarray(points, dtype=np.float64) - self.centre) / self.radius

    def restore(self, points: ArrayLike) -> Points:
        return np.asarray(points, dtype=np.float64) * self.radius + self.centre


def _farthest(points: Points, centre: Points) -> float:
    offsets = points - centre
    return float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).max()))
