"""Running a model on a protocol's cases."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core.evaluation.metrics import Distances
from pfnet_core.evaluation.protocols import Case
from pfnet_core.evaluation.report import Report, Score
from pfnet_core.geometry import Frame

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


def evaluate(model: "Model", cases: Iterable[Case]) -> Report:
    scores = defaultdict(list)
    for case in cases:
        scores[case.entry.category].append(score_case(model, case))
    return Report({category: Score.mean(each) for category, each in scores.items()})


def score_case(model: "Model", case: Case) -> Score:
    frame = Frame() if model.wants_complete_frame else None
    generated = model.complete(case.visible, case.hole, frame=frame).points
    hole = Distances.between(generated, case.removed)
    whole = Distances.between(
        np.concatenate([case.visible, generated]), np.concatenate([case.visible, case.removed])
    )
    return Score(hole.errors, whole.errors, hole.f_score(0.01), hole.f_score(0.02))
