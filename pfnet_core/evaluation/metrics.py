"""How far a completion is from the truth. Needs no torch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pfnet_core.geometry import Points


@dataclass(frozen=True)
class Errors:
    """Mean squared nearest distances, times 1000."""

    to_truth: float
    """From the prediction: high where points stray."""
    from_truth: float
    """From the truth: high where surface is missed."""

    @property
    def total(self) -> float:
        return self.to_truth + self.from_truth

    def __str__(self) -> str:
        return f"{self.to_truth:.3f} / {self.from_truth:.3f}"


@dataclass(frozen=True, eq=False)
class Distances:
    """Each point's distance, not squared, to the nearest point of the other cloud."""

    to_truth: NDArray[np.float64]
    from_truth: NDArray[np.float64]

    @classmethod
    def between(cls, predicted: Points, truth: Points) -> "Distances":
        return cls(KDTree(truth).query(predicted)[0], KDTree(predicted).query(truth)[0])

    @property
    def errors(self) -> Errors:
        return Errors(
            1000 * float(np.mean(self.to_truth**2)), 1000 * float(np.mean(self.from_truth**2))
        )

    def f_score(self, threshold: float) -> float:
        """The harmonic mean of the two shares of points within `threshold`."""
        precision = float(np.mean(self.to_truth < threshold))
        recall = float(np.mean(self.from_truth < threshold))
        return 2 * precision * recall / (precision + recall) if precision and recall else 0.0
