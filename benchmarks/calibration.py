"""The weights of any-scan's confidence: python -m benchmarks.calibration DATA [DATA ...].

It fits them on the data sets' validation splits, for pfnet_core/models/any_scan/calibration.py.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np
import scipy
import tyro
from numpy.typing import NDArray

from pfnet_core import Pose, load_model
from pfnet_core.datasets import Shape, open_dataset
from pfnet_core.evaluation.protocols import make_case
from pfnet_core.evaluation.scans import NEAR, gaps
from pfnet_core.evaluation.views import make_view
from pfnet_core.geometry import as_position
from pfnet_core.models import MIN_POINTS, SCAN_MODEL
from pfnet_core.models.any_scan.calibration import WEIGHTS
from pfnet_core.models.any_scan.evidence import Origin
from pfnet_core.models.any_scan.model import AnyScanModel
from pfnet_core.models.model import Model

_POINTS_A_SCAN = 400


def main(data: list[str], /, model: str = SCAN_MODEL, per_category: int = 3) -> None:
    """Fit on a view of each shape, and the offsets for a hint on a crop of every third."""
    scanner, other = cast(AnyScanModel, load_model(model)), load_model()
    sets = map(open_dataset, data)
    shapes = [shape for each in sets for shape in each.read(each.indices("val", per_category))]
    rows = [row for n, shape in enumerate(shapes) for row in _rows(scanner, other, shape, n)]
    table = np.concatenate(rows)
    features, near = table[:, :-1], table[:, -1]
    weights, names = np.zeros(len(WEIGHTS)), np.array(list(WEIGHTS))
    # A point that the sensor looked through is left out, since its weight is set.
    column = dict(zip(WEIGHTS, features.T, strict=True))
    hidden, hinted = column["exposure"] == 0, column["hinted"] > 0
    offsets = np.isin(names, ("hinted", "foreign"))
    for free, some in ((~offsets, hidden & ~hinted), (offsets, hinted)):
        known = features[some] @ weights
        weights[free] = _logistic_regression(features[some][:, free], near[some], known)
    weights[names == "exposure"] = WEIGHTS["exposure"]
    print(dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True)))


def _rows(
    model: AnyScanModel, other: Model, shape: Shape, number: int
) -> Iterator[NDArray[np.floating]]:
    """For some points of each scan of `shape`: their features, and whether they are near."""
    view, case = make_view(shape, "view-any-pose"), make_case(shape, "click", number)
    upright, hint = view.pose.apply(view.complete), as_position(case.missing.mean(axis=0))
    scans = [
        (view.partial, view.complete, None, None),
        (case.partial, upright, hint, Pose()),
    ]
    for partial, truth, hole, pose in scans[: 1 if number % 3 else 2]:
        if len(partial) < MIN_POINTS:
            continue
        fusion, transform = model.fusion(partial, hole, pose)
        judged = [fusion.candidates(settle=True)]
        if hole:
            foreign = transform.normalise(other.complete(partial, hole).points)
            judged.append((foreign, fusion.evidence(foreign, Origin.FOREIGN)))
        for points, evidence in judged:
            features, near = (
                evidence.features,
                gaps(transform.restore(points), truth) < NEAR,
            )
            table = np.column_stack([*(features[name] for name in WEIGHTS), near])
            new = table[fusion.is_new(evidence) | (evidence.origin == Origin.FOREIGN)]
            yield np.random.default_rng(number).permutation(new)[:_POINTS_A_SCAN]


def _logistic_regression(
    features: NDArray[np.floating], labels: NDArray[np.floating], known: NDArray[np.floating]
) -> NDArray[np.floating]:
    """By Newton's method. The `known` part of each logit stays as it is."""
    weights = np.zeros(features.shape[1])
    for _ in range(10):
        chances = scipy.special.expit(known + features @ weights)
        curvature = (features.T * (chances * (1 - chances))) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (labels - chances))
    return weights


if __name__ == "__main__":
    tyro.cli(main)
