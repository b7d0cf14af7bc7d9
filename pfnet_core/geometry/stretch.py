"""Changing a shape's proportions, so that a network sees a slender one as a stout one."""

from dataclasses import dataclass

import numpy as np

from pfnet_core.geometry.points import Points, Position, as_position
from pfnet_core.geometry.vectors import principal_axes

_STOUT, _MAX_RATIO = 0.3, 2.5
"""Width over length, and the most that it is raised by: more would make a surface of the noise."""


@dataclass(frozen=True)
class Stretch:
    """One scale along an axis through the origin, and another across it. Round stays round."""

    axis: Position = (1.0, 0.0, 0.0)
    along: float = 1.0
    across: float = 1.0

    @classmethod
    def to_stout(cls, points: Points) -> "Stretch":
        """For `points` that fill the unit sphere about their centroid, and do so afterwards."""
        (_, width, length), axes = principal_axes(points)
        if width >= _STOUT * length:
            return cls()
        axis = as_position(axes[:, 2])
        ratio = _STOUT / max(width / length, _STOUT / _MAX_RATIO)
        reach = np.linalg.norm(cls(axis, 1, ratio).apply(points), axis=1).max()
        return cls(axis, float(1 / reach), float(ratio / reach))

    def apply(self, points: Points) -> Points:
        return self._scaled(points, self.along, self.across)

    def undo(self, points: Points) -> Points:
        return self._scaled(points, 1 / self.along, 1 / self.across)

    def _scaled(self, points: Points, along: float, across: float) -> Points:
        return points @ (across * np.eye(3) + (along - across) * np.outer(self.axis, self.axis))
