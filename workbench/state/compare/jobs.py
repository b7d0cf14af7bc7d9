"""The jobs of comparing and evaluating. Imports no Qt."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pfnet_core import PFNetError, load_model
from pfnet_core.datasets import Dataset, Entry, Split
from pfnet_core.errors import explain
from pfnet_core.evaluation import published
from pfnet_core.evaluation.export import Evaluation, Setting
from pfnet_core.evaluation.protocols import Case, Protocol, make_cases
from pfnet_core.evaluation.report import Score
from pfnet_core.evaluation.scoring import evaluate
from pfnet_core.geometry import Position, as_position
from workbench.processes.child import report_progress
from workbench.state.completing import complete, share_the_cores
from workbench.state.cut import Cut
from workbench.state.outcome import ModelChoice, Outcome, Request

_CASES_BETWEEN_REPORTS = 10


@dataclass(frozen=True)
class ShapeScore:
    index: int
    """In the data set."""
    entry: Entry
    cut: Cut
    score: Score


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
    choice: ModelChoice, file: Path, split: Split, protocol: Protocol
) -> tuple[Evaluation, list[ShapeScore]]:
    """What `pfnet evaluate` does, with each shape's crop kept beside its score."""
    share_the_cores()
    model, dataset = load_model(choice.source, choice.device), Dataset(file)
    indices, cuts = dataset.indices(split), list[Cut]()

    def cases() -> Iterator[Case]:
        for done, case in enumerate(make_cases(dataset.read(indices), protocol)):
            if done % _CASES_BETWEEN_REPORTS == 0:
                report_progress(done / len(indices))
            cuts.append(_cut_of(case))
            yield case

    report = evaluate(model, cases())
    scores = (score for category in report.shapes.values() for score in category)
    shapes = [
        ShapeScore(index, dataset.entries[index], cut, score)
        for index, cut, score in zip(indices, cuts, scores, strict=True)
    ]
    setting = Setting(choice.source, dataset.name, split, protocol)
    return Evaluation(setting, report, published.applies(dataset, protocol, split)), shapes


def _cut_of(case: Case) -> Cut:
    on_surface = bool((case.missing == case.crop.position).all(axis=1).any())
    hole = None if case.hole is None else as_position(case.hole)
    return Cut(case.crop.position, on_surface, case.crop.count, hole=hole, blind=hole is None)
