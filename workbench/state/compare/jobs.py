"""The jobs of comparing and evaluating. Imports no Qt."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pfnet_core import PFNetError, load_model
from pfnet_core.datasets import Dataset, Entry, Shape, Split
from pfnet_core.errors import explain
from pfnet_core.evaluation import published
from pfnet_core.evaluation.export import Evaluation, Setting
from pfnet_core.evaluation.protocols import Case, Protocol, ViewProtocol, is_view, make_cases
from pfnet_core.evaluation.report import Score
from pfnet_core.evaluation.scans import ScanScore
from pfnet_core.evaluation.scoring import evaluate_under
from pfnet_core.evaluation.views import answer_view, make_view
from pfnet_core.geometry import Position, as_position
from pfnet_core.storage.previews import Preview
from workbench.processes.child import report_progress
from workbench.state.completing import complete, ready_model, share_the_cores
from workbench.state.cut import Cut
from workbench.state.outcome import ModelChoice, Outcome, Request

_SECONDS_BETWEEN_REPORTS = 0.3


@dataclass(frozen=True)
class ShapeScore:
    index: int
    """In the data set."""
    entry: Entry
    cut: Cut | None
    """None for a depth view."""
    count: int | None
    """How many points were asked for in that cut, if not the model's own number."""
    score: Score | ScanScore


def complete_each(requests: list[Request]) -> dict[str, Outcome | str]:
    """One model's failure leaves the other panes their pictures."""
    outcomes: dict[str, Outcome | str] = {}
    for request in requests:
        try:
            outcomes[request.model.source] = complete(request)
        except (PFNetError, OSError) as error:
            outcomes[request.model.source] = explain(error)
    return outcomes


def errors_from(request: Request, viewpoints: list[Position]) -> list[float]:
    cuts = (Cut(each, count=request.cut.count, blind=request.cut.blind) for each in viewpoints)
    results = (complete(replace(request, cut=cut, wants_parts=False)).result for cut in cuts)
    return [result.distances.errors.total for result in results if result.distances]


def evaluate_split(
    choice: ModelChoice, file: Path, split: Split, protocol: Protocol, per_category: int | None
) -> tuple[Evaluation, list[ShapeScore]]:
    """What `pfnet evaluate` does, with each shape's crop kept beside its score."""
    share_the_cores()
    model, dataset = load_model(choice.source, choice.device), Dataset(file)
    indices = dataset.indices(split, per_category)
    shapes = dataset.read(indices)
    report = evaluate_under(protocol, model, _with_progress(shapes))
    cuts = [None] * len(shapes) if is_view(protocol) else map(_cut_of, make_cases(shapes, protocol))
    scores: list[Score | ScanScore] = [each for some in report.shapes.values() for each in some]
    scored = [
        ShapeScore(index, dataset.entries[index], cut, model.scored_count, score)
        for index, cut, score in zip(indices, cuts, scores, strict=True)
    ]
    setting = Setting(choice.source, dataset.name, split, protocol, per_category=per_category)
    comparable = published.applies(dataset, protocol, split, per_category)
    return Evaluation(setting, report, comparable), scored


def replay_view(choice: ModelChoice, file: Path, index: int, protocol: ViewProtocol) -> Preview:
    """A scored view and its new points again, stood upright to be looked at."""
    view = make_view(Dataset(file)[index], protocol)
    result = answer_view(ready_model(choice), view)
    clouds = view.partial, view.missing, result.points if result else view.partial[:0]
    return Preview(*([view.pose.apply(cloud)] for cloud in clouds))


def _with_progress(shapes: list[Shape]) -> Iterator[Shape]:
    due = 0.0
    for done, shape in enumerate(shapes):
        if time.monotonic() >= due:
            report_progress(done / len(shapes))
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        yield shape


def _cut_of(case: Case) -> Cut:
    on_surface = bool((case.missing == case.crop.position).all(axis=1).any())
    hole = None if case.hole is None else as_position(case.hole)
    return Cut(case.crop.position, on_surface, case.crop.count, hole=hole, blind=hole is None)
