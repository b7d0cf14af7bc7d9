"""What new points have done for a scan whose truth is known. Importing it needs no torch."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from pfnet_core.geometry import Frame, Points

NEAR = 0.03
"""A point within this share of the truth's radius counts as on it."""
CALIBRATED_BAND = 0.75, 0.85
UPRIGHT_DEGREES = 20


@dataclass(frozen=True)
class ScanScore:
    input_chamfer: float
    """CD-L1 x 100 of the input alone, in the clouds' own units."""
    chamfer: float
    """The same of the input and the new points together."""
    precision: float
    """The share of the new points that are near the truth."""
    recall: float
    """Of the true points that are not near the input, the share that are near a new point."""
    f_score: float
    percent_worse: float
    """100 if the new points raised CD-L1, and otherwise 0."""
    banded: float = 0
    """How many new points have a confidence within `CALIBRATED_BAND`."""
    banded_near: float = 0
    """How many of those are near the truth."""
    percent_upright: float | None = None
    """100 if "up" was found within `UPRIGHT_DEGREES`, where the model had to find it."""
    category_accuracy: float | None = None
    """The same for naming the category, or saying that it is none of ShapeNet-Part's."""


def score_scan(
    partial: ArrayLike, new: ArrayLike, complete: ArrayLike, confidence: ArrayLike | None = None
) -> ScanScore:
    """Score the points `new` (M, 3), perhaps none, that a model added to `partial` (N, 3).

    Give them the scan's density first: a sparse sprinkle flatters Chamfer distance.
    """
    scan, added, truth = (np.asarray(a, float).reshape(-1, 3) for a in (partial, new, complete))
    near = NEAR * Frame.of_complete(truth).radius
    on_surface = gaps(added, truth) < near
    found = gaps(truth[gaps(truth, scan) > near], added) < near
    recall = float(found.mean()) if len(found) else 1.0
    # Adding nothing is right only where nothing is missing.
    precision = float(on_surface.mean()) if len(added) else recall
    before = chamfer_l1(scan, truth)
    after = chamfer_l1(np.concatenate([scan, added]), truth) if len(added) else before
    low, high = CALIBRATED_BAND
    sure = np.zeros(len(added)) if confidence is None else np.asarray(confidence)
    banded = on_surface[(sure >= low) & (sure <= high)]
    return ScanScore(
        input_chamfer=before,
        chamfer=after,
        precision=precision,
        recall=recall,
        f_score=2 * precision * recall / (precision + recall) if precision and recall else 0.0,
        percent_worse=100.0 * (after > before),
        banded=len(banded),
        banded_near=int(banded.sum()),
    )


def calibration(scores: Iterable[ScanScore]) -> float | None:
    """Of all their points within `CALIBRATED_BAND`, the percentage near the truth, if any are."""
    counts = [(score.banded_near, score.banded) for score in scores if score.banded]
    return 100 * sum(n for n, _ in counts) / sum(n for _, n in counts) if counts else None


def chamfer_l1(points: Points, truth: Points) -> float:
    """100 times the mean of both directions' mean distances, with no more points than `truth`."""
    if len(points) > len(truth):
        points = _farthest(points, len(truth))
    return 50 * float(gaps(points, truth).mean() + gaps(truth, points).mean())


def gaps(points: Points, targets: Points) -> NDArray[np.float64]:
    """Each point's distance to its nearest target, which is infinite where there are none."""
    return np.asarray(scipy.spatial.KDTree(targets).query(points)[0])


def _farthest(points: Points, count: int) -> Points:
    import torch

    from pfnet_core import ops

    centred = torch.from_numpy(points - points.mean(axis=0)).float()
    return points[ops.farthest_indices(centred[None], count)[0].numpy()]
