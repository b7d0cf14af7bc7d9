"""Running a model on a protocol's cases."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core.datasets import Shape
from pfnet_core.evaluation.locating import location_error
from pfnet_core.evaluation.metrics import (
    IN_AIR,
    Distances,
    Errors,
    lone_share,
    nearest_rows,
    part_ious,
)
from pfnet_core.evaluation.protocols import Case, ViewProtocol
from pfnet_core.evaluation.report import PartScore, Report, Score, ViewReport
from pfnet_core.evaluation.scans import NEAR
from pfnet_core.evaluation.views import make_view, score_view
from pfnet_core.geometry import Frame, Points, Pose
from pfnet_core.models import Completion
from pfnet_core.taxonomy import UNLABELLED, find_category, known_category

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


def evaluate_views(model: "Model", shapes: Iterable[Shape], protocol: ViewProtocol) -> ViewReport:
    scores = defaultdict(list)
    for shape in shapes:
        scores[shape.entry.category].append(score_view(model, make_view(shape, protocol)))
    return ViewReport(dict(scores))


def evaluate(model: "Model", cases: Iterable[Case], *, give_category: bool = True) -> Report:
    scores = defaultdict(list)
    for case in cases:
        scores[case.entry.category].append(score_case(model, case, give_category=give_category))
    return Report(dict(scores), give_category)


def answer(model: "Model", case: Case, *, give_category: bool = True) -> Completion:
    return model.complete(
        case.partial,
        case.hole,
        category=known_category(case.entry.category) if give_category else None,
        pose=Pose(),
        count=model.scored_count,
        frame=Frame() if model.wants_complete_frame else None,
    )


def score_case(model: "Model", case: Case, *, give_category: bool = True) -> Score:
    result, complete = answer(model, case, give_category=give_category), case.complete
    score = score_hole(case, result.points)
    if model.segments:
        score = replace(score, parts=_score_parts(result, case, complete))
    if not len(result.points):
        return score
    *_, last_level = result.levels.values()
    regenerates = model.network.regenerates_whole
    return replace(
        score,
        regenerated=Distances.between(last_level, complete).errors if regenerates else None,
        location_error=location_error(result.estimate, case) if result.estimate else None,
    )


def score_hole(case: Case, new: Points) -> Score:
    """All that can be said of the new points alone."""
    whole = Distances.between(np.concatenate([case.partial, new]), case.complete)
    if not len(new):
        return Score(
            hole=hole_errors(case, new),
            whole=whole.errors,
            f_score_01=0.0,
            f_score_02=0.0,
            f_score_03=0.0,
            density_aware=1.0,
            percent_in_air=0.0,
            percent_lone=0.0,
            percent_empty=100.0,
        )
    hole = Distances.between(new, case.missing)
    return Score(
        hole=hole.errors,
        whole=whole.errors,
        f_score_01=hole.f_score(0.01),
        f_score_02=hole.f_score(0.02),
        f_score_03=hole.f_score(NEAR),
        density_aware=hole.density_aware_chamfer(bounded=True),
        percent_in_air=100 * float(np.mean(whole.to_truth[len(case.partial) :] > IN_AIR)),
        percent_lone=100 * lone_share(new, case.partial),
    )


def hole_errors(case: Case, new: Points) -> Errors:
    if len(new):
        return Distances.between(new, case.missing).errors
    return Errors(0.0, Distances.between(case.partial, case.missing).errors.from_truth)


def _score_parts(result: Completion, case: Case, complete: Points) -> PartScore | None:
    if not known_category(case.entry.category) or UNLABELLED in case.partial_parts:
        return None
    if result.parts is None or result.input_parts is None:  # it took the shape for another kind
        return PartScore(0.0, 0.0, 0.0)
    parts = find_category(case.entry.category).parts
    nearest = nearest_rows(result.points, complete)
    under_generated = np.concatenate([case.partial_parts, case.missing_parts])[nearest]
    generated = fmean(part_ious(result.parts, under_generated, parts).values())
    return PartScore(
        100 * fmean(part_ious(result.input_parts, case.partial_parts, parts).values()),
        100 * generated if len(result.points) else 0.0,
        100.0 * (result.predicted_category == case.entry.category),
    )
