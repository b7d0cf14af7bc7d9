"""The benchmarks' questions: a partial cloud goes in, and the whole output is scored."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core.datasets import Entry, Shape
from pfnet_core.errors import NotAnObjectError
from pfnet_core.evaluation.conventions import Convention
from pfnet_core.evaluation.matching import References, minimal_matching_distance
from pfnet_core.evaluation.metrics import Distances, fidelity, without_zeros
from pfnet_core.evaluation.protocols import PairProtocol
from pfnet_core.geometry import Frame, Points, Pose
from pfnet_core.models import MIN_POINTS
from pfnet_core.pipeline.complete import complete

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

Figures = dict[str, float]
"""By the heading of their column."""

F_THRESHOLD = 0.01
INPUT_SIZE, MAX_OUTPUT_SIZE = 2048, 16_384
DIFFICULTIES = {"simple": 0.25, "moderate": 0.5, "hard": 0.75}
"""The share of the points that go."""
_CORNERS = (
    *((1, 1, 1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)),
    *((-1, -1, 1), (-1, 1, -1), (1, -1, -1), (-1, -1, -1)),
)
_CORNER_TRUTH_SIZE = 8192
_NEVER_SAMPLED = 1e-3
"""PointNet++'s kernel skips the points whose squared norm is no more than this."""


@dataclass(frozen=True, eq=False)
class Pair:
    entry: Entry
    partial: Points
    complete: Points | None
    pose: Pose | None
    """What a model is told: the benchmarks stand upright, and users' pairs need not."""
    difficulty: str = ""


def corner_views(protocol: PairProtocol) -> list[str]:
    chosen = [name for name in DIFFICULTIES if protocol in ("corners", f"corners-{name}")]
    return [f"{name}-{corner}" for name in chosen for corner in range(len(_CORNERS))]


def corner_pair(shape: Shape, view: str) -> Pair:
    """ShapeNet-55's test: a corner's nearest points go, and the rest are thinned evenly."""
    import torch

    from pfnet_core.ops import farthest_indices

    difficulty, _, corner = view.partition("-")
    truth = thinned(shape.in_unit_sphere(), _CORNER_TRUTH_SIZE, shape.entry)
    order = np.argsort(np.linalg.norm(truth - _CORNERS[int(corner)], axis=1), kind="stable")
    first, *rest = order[int(len(truth) * DIFFICULTIES[difficulty]) :]
    kept = truth[[first, *np.compress(np.square(truth[rest]).sum(axis=1) > _NEVER_SAMPLED, rest)]]
    size = min(INPUT_SIZE, len(rest) + 1)
    rows = farthest_indices(torch.from_numpy(kept).float()[None], size, start=0)[0].numpy()
    return Pair(shape.entry, kept[rows], truth, Pose(), difficulty)


def thinned(points: Points, count: int, entry: Entry) -> Points:
    """A fixed random choice, if there are more than `count`."""
    if len(points) <= count:
        return points
    return points[np.random.default_rng(entry.seed).permutation(len(points))[:count]]


def new_points_for(model: "Model", pair: Pair) -> Points:
    """As for a user's scan. None are added to what is too small, or is refused as no object."""
    if len(np.unique(pair.partial, axis=0)) < MIN_POINTS:
        return pair.partial[:0]
    try:
        return complete(pair.partial, model=model, pose=pair.pose, count=None).points
    except NotAnObjectError:
        return pair.partial[:0]


def whole_output(pair: Pair, new: Points) -> Points:
    """The input and the new points, thinned or spread out to as many as the truth has."""
    from pfnet_core.models.region import spread, spread_indices

    size = MAX_OUTPUT_SIZE if pair.complete is None else min(len(pair.complete), MAX_OUTPUT_SIZE)
    joined = np.concatenate([pair.partial, new])
    if len(joined) >= size:
        return joined[spread_indices(joined, size)]
    if len(np.unique(joined, axis=0)) < MIN_POINTS:  # too few to show a surface
        return joined
    between, _ = spread(joined, size, pair.entry.seed, whole=True)
    return np.concatenate([joined, between[len(joined) :]])


def score_pair(
    pair: Pair, output: Points, convention: Convention, references: References | None = None
) -> Figures:
    def measured(points: Points) -> Points:
        return without_zeros(points) if convention.ignores_zeros else points

    if pair.complete is None:
        figures = {"fidelity": 1000 * fidelity(measured(pair.partial), measured(output))}
        if references:
            nearest = map(measured, references.shortlist(output))
            figures["MMD"] = 1000 * minimal_matching_distance(measured(output), nearest)
        return figures
    truth = pair.complete
    if convention.in_unit_sphere and not pair.difficulty:
        output, truth = map(Frame.of_complete(truth).normalise, (output, truth))
    distances = chamfer = Distances.between(output, truth)
    if len(measured(output)) + len(measured(truth)) < len(output) + len(truth):
        chamfer = Distances.between(measured(output), measured(truth))
    squared = convention.l2_factor * chamfer.chamfer_l2
    return {
        **({f"CD-L2 {pair.difficulty}": squared} if pair.difficulty else {}),
        "CD-L1": 1000 * chamfer.chamfer_l1,
        "CD-L2": squared,
        "F-score": distances.f_score(F_THRESHOLD),
        "DCD": distances.density_aware_chamfer(),
    }
