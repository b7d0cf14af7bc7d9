"""Judging a model on a scan that has no truth: cut an intact area away, and ask for it back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core.evaluation.metrics import Distances
from pfnet_core.geometry import Crop, Points, Pose, Position
from pfnet_core.models import Completion

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


@dataclass(frozen=True, eq=False)
class Trial:
    position: Position
    reach: float
    """The points within this distance of `position` were cut away."""
    completion: Completion
    distances: Distances

    @property
    def accuracy(self) -> float:
        """The mean distance from a new point to the removed ones, in the scan's units."""
        return float(self.distances.to_truth.mean())

    @property
    def completeness(self) -> float:
        """The same from a removed point to the new ones."""
        return float(self.distances.from_truth.mean())


def try_at(
    model: "Model",
    points: Points,
    position: Position,
    *,
    share: float = 0.15,
    pose: Pose | None = None,
    category: str | None = None,
) -> Trial:
    """Remove the `share` of `points` nearest to `position`, and complete the rest."""
    partial, missing = Crop(position, round(share * len(points))).split(points)
    result = model.complete(partial, missing.mean(axis=0), pose=pose, category=category)
    reach = float(np.linalg.norm(missing - position, axis=1).max())
    return Trial(position, reach, result, Distances.between(result.points, missing))
