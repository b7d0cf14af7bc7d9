"""The clouds in a row of the figure for a paper: the very ones that were scored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfnet_core import Pose
from pfnet_core.evaluation.methods import Method, ModelMethod, holds_results
from pfnet_core.evaluation.pairs import Pair, score_pair
from pfnet_core.evaluation.protocols import Case, Protocol
from pfnet_core.evaluation.scans import NEAR, gaps, score_scan
from pfnet_core.evaluation.scoring import hole_errors
from pfnet_core.evaluation.views import View
from pfnet_core.geometry import Points, Transform
from pfnet_core.scans.filling import sample_rows
from workbench.state.document import ShapeName
from workbench.state.jobs import completing, holding
from workbench.state.jobs.questions import Asked, asked, results_in
from workbench.state.result import ModelChoice

_MAX_DRAWN = 16_384


@dataclass(frozen=True, eq=False)
class Cell:
    points: Points
    """Upright where the pose is known, in the complete shape's unit sphere."""
    new: NDArray[np.bool_]
    """True for those that the input lacks."""
    errors: NDArray[np.floating] | None = None
    """Of a method's points: their distances from the truth."""
    score: float | None = None
    is_truth: bool = False


def cells_of(
    shape: ShapeName, protocol: Protocol, methods: tuple[str, ...], device: str
) -> list[Cell]:
    """The input's, each method's and the truth's."""
    found = asked(shape, protocol)
    question, choices = found.question, [ModelChoice(source, device) for source in methods]
    outputs = [_method(each, found).output(found.key, question) for each in choices]
    truth = question.complete
    frame = holding.frame_of(np.concatenate(outputs) if truth is None else truth)
    transform = Transform(frame, question.pose if isinstance(question, View) else Pose())

    def cell(points: Points, score: float | None = None, *, is_truth: bool = False) -> Cell:
        rows = sample_rows(len(points), _MAX_DRAWN)
        # A whole output, or a truth with other points than the input's, has no seam to go by.
        is_redrawn = isinstance(question, Pair) or (is_truth and isinstance(question, View))
        new = gaps(points[rows], question.partial) > is_redrawn * NEAR * frame.radius
        errors = (
            None if score is None or truth is None else gaps(points[rows], truth) / frame.radius
        )
        return Cell(transform.normalise(points[rows]), new, errors, score, is_truth)

    cells = [cell(question.partial), *(cell(each, _score(found, each)) for each in outputs)]
    return cells if truth is None else [*cells, cell(truth, is_truth=True)]


def _method(choice: ModelChoice, found: Asked) -> Method:
    if holds_results(choice.source):
        return results_in(choice, found.suite)
    return ModelMethod(choice.source, completing.ready_model(choice))


def _score(found: Asked, output: Points) -> float | None:
    """In the measure that the table ranks by, where one input's truth suffices for that."""
    question, convention = found.question, found.suite.convention
    new = output[len(question.partial) :]
    if isinstance(question, Case):
        return hole_errors(question, new).total
    if isinstance(question, View):
        return score_scan(question.partial, new, question.complete).chamfer
    assert convention is not None
    return score_pair(question, output, convention).get(convention.headline)
