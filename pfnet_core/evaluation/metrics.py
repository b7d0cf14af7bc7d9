"""How far a completion is from the truth. Needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Indices, Points, as_points

_DCD_ALPHA = 1000
IN_AIR = 0.1
"""A point this far from a shape is visibly off it, however sparsely the shape is sampled."""
_LONE_NEIGHBOUR, _LONE_FACTOR = 3, 2

Search = Callable[[Points, Points], Indices]


def nearest_rows(points: Points, targets: Points) -> Indices:
    return scipy.spatial.KDTree(targets).query(points)[1]


@dataclass(frozen=True)
class Errors:
    """Mean squared nearest distances, times 1000."""

    to_truth: float
    """Accuracy, from the prediction: high where points lie off the surface."""
    from_truth: float
    """Completeness, from the truth: high where surface is left out."""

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
    nearest_true: Indices
    """For each predicted point, the row of that nearest true point."""
    nearest_predicted: Indices

    @classmethod
    def between(
        cls, predicted: Points, truth: Points, search: Search = nearest_rows
    ) -> "Distances":
        nearest_true, nearest_predicted = search(predicted, truth), search(truth, predicted)
        to_truth = np.linalg.norm(predicted - truth[nearest_true], axis=1)
        from_truth = np.linalg.norm(truth - predicted[nearest_predicted], axis=1)
        return cls(to_truth, from_truth, nearest_true, nearest_predicted)

    @property
    def errors(self) -> Errors:
        return Errors(
            1000 * float(np.mean(self.to_truth**2)), 1000 * float(np.mean(self.from_truth**2))
        )

    @property
    def chamfer_l1(self) -> float:
        return float(self.to_truth.mean() + self.from_truth.mean()) / 2

    @property
    def chamfer_l2(self) -> float:
        return float(np.mean(self.to_truth**2) + np.mean(self.from_truth**2))

    def f_score(self, threshold: float) -> float:
        """The harmonic mean of the two shares of points within `threshold`."""
        precision = float(np.mean(self.to_truth < threshold))
        recall = float(np.mean(self.from_truth < threshold))
        return 2 * precision * recall / (precision + recall) if precision and recall else 0.0

    def density_aware_chamfer(self, alpha: float = _DCD_ALPHA, *, bounded: bool = False) -> float:
        """Points that share a nearest neighbour share its credit, so clumps gain nothing.

        Unless it is `bounded`, a point of the larger cloud can earn more than full credit.
        """

        def unmatched(distances: NDArray[np.float64], nearest: Indices, targets: int) -> float:
            sharing = np.bincount(nearest)[nearest] * targets / len(nearest)
            credit = np.exp(-alpha * distances**2) / np.maximum(sharing, bounded)
            return float(np.mean(1 - credit))

        return (
            unmatched(self.to_truth, self.nearest_true, len(self.from_truth))
            + unmatched(self.from_truth, self.nearest_predicted, len(self.to_truth))
        ) / 2


def chamfer_l1(output: ArrayLike, truth: ArrayLike) -> float:
    """CD-L1: the average of the two directions' mean nearest distances."""
    return _between(output, truth).chamfer_l1


def chamfer_l2(output: ArrayLike, truth: ArrayLike) -> float:
    """CD-L2: the sum of the two directions' mean squared nearest distances."""
    return _between(output, truth).chamfer_l2


def f_score(output: ArrayLike, truth: ArrayLike, threshold: float = 0.01) -> float:
    """The harmonic mean of the shares of each cloud that lie within `threshold` of the other."""
    return _between(output, truth).f_score(threshold)


def density_aware_chamfer(output: ArrayLike, truth: ArrayLike, alpha: float = _DCD_ALPHA) -> float:
    """DCD (Wu et al., 2021): from 0 to 1 for clouds of one size, and clumps raise it."""
    return _between(output, truth).density_aware_chamfer(alpha)


def fidelity(partial: ArrayLike, output: ArrayLike) -> float:
    """The mean squared distance from each input point to the nearest of the output."""
    gaps, _ = scipy.spatial.KDTree(checked(output)).query(checked(partial))
    return float(np.mean(gaps**2))


def without_zeros(points: Points) -> Points:
    """Less those whose coordinates add up to 0, which PoinTr's code takes for padding."""
    kept = np.flatnonzero(points.astype(np.float32).sum(axis=1))
    return points[kept] if len(kept) else points


def checked(cloud: ArrayLike) -> Points:
    if not len(points := as_points(cloud)):
        raise PFNetError("A cloud without points cannot be measured.")
    return points


def _between(output: ArrayLike, truth: ArrayLike) -> Distances:
    return Distances.between(checked(output), checked(truth))


def lone_share(generated: Points, partial: Points) -> float:
    """Of `generated`, those with far less company than the rest: a haze, whether right or wrong."""
    generated = np.unique(generated, axis=0)
    tree = scipy.spatial.KDTree(np.concatenate([generated, partial]))
    gaps, _ = tree.query(generated, [1 + _LONE_NEIGHBOUR])  # the first is the point itself
    return float(np.mean(gaps > _LONE_FACTOR * np.median(gaps)))


def part_ious(predicted: Indices, truth: Indices, parts: range) -> dict[int, float]:
    """Each part's intersection over union. As in PointNet, 1 for a part that neither side has."""
    ious = {}
    for part in parts:
        said, true = predicted == part, truth == part
        union = np.count_nonzero(said | true)
        ious[part] = np.count_nonzero(said & true) / union if union else 1.0
    return ious
