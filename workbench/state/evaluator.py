"""Scoring a model on the open data set, in a process of its own."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from psygnal import Signal

from pfnet_core import load_model
from pfnet_core.datasets import CLOUD_SIZE, Dataset, Entry, Shape, Split
from pfnet_core.evaluation import published
from pfnet_core.evaluation.export import Evaluation, Setting
from pfnet_core.evaluation.protocols import Case, Protocol, is_view, make_cases
from pfnet_core.evaluation.report import Score
from pfnet_core.evaluation.scans import ScanScore
from pfnet_core.evaluation.scoring import evaluate_under
from pfnet_core.geometry import as_position
from workbench.processes.child import report_progress
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.document import UPRIGHT, Choices, Cut, Document, ShapeName
from workbench.state.jobs.completing import share_the_cores
from workbench.state.library import Library
from workbench.state.session import Session, Work

_SECONDS_BETWEEN_REPORTS = 0.3


@dataclass(frozen=True)
class Scoring:
    """What to evaluate."""

    model: str
    split: Split
    protocol: Protocol
    per_category: int | None = None


@dataclass(frozen=True)
class ShapeScore:
    entry: Entry
    score: Score | ScanScore
    document: Document
    choices: Choices
    """With `document`, the very question that was scored."""


class Evaluator:
    progressed = Signal()
    finished = Signal()
    failed = Signal(str)

    def __init__(self, library: Library, session: Session) -> None:
        self.scoring: Scoring | None = None
        """What was last started."""
        self.evaluation: Evaluation | None = None
        self.shapes: list[ShapeScore] = []
        self.share_done: float | None = None
        """None unless it is at work."""
        self._library, self._session = library, session
        self._worker = Worker("evaluation", Priority.BACKGROUND)
        self._scored_file: Path | None = None
        library.dataset_changed.connect(self._drop_if_outdated)

    def start(self, scoring: Scoring) -> None:
        if dataset := self._library.dataset:
            self.cancel()
            self.scoring, self._scored_file = scoring, dataset.file
            work = partial(evaluate, scoring, dataset, self._session.device)
            self._worker.submit(Job(work, self._finish, self._fail, self._progress))
            self._progress(0.0)

    def cancel(self) -> None:
        self._worker.stop()
        self._progress(None)

    def open_case(self, shape: ShapeScore) -> None:
        look = replace(self._session.look, selected=None)
        self._session.open(Work(shape.document, shape.choices, look))

    def _drop_if_outdated(self) -> None:
        if self._library.dataset and self._library.dataset.file != self._scored_file:
            self.scoring = None
            self._finish((None, []))

    def _progress(self, share: float | None) -> None:
        self.share_done = share
        self.progressed.emit()

    def _finish(self, result: tuple[Evaluation | None, list[ShapeScore]]) -> None:
        self.cancel()
        self.evaluation, self.shapes = result
        self.finished.emit()

    def _fail(self, reason: str) -> None:
        self.cancel()
        self.failed.emit(reason)


def evaluate(
    scoring: Scoring, dataset: Dataset, device: str
) -> tuple[Evaluation, list[ShapeScore]]:
    """What `pfnet evaluate` does, with each shape's question kept beside its score."""
    share_the_cores()
    model, split, protocol = load_model(scoring.model, device), scoring.split, scoring.protocol
    shapes = dataset.read(dataset.indices(split, scoring.per_category))
    report = evaluate_under(protocol, model, _with_progress(shapes))
    names = [ShapeName.of(dataset, shape.entry) for shape in shapes]
    if is_view(protocol):
        rotation = UPRIGHT if protocol == "view" else None
        documents = [Document(replace(name, view=protocol), rotation=rotation) for name in names]
    else:
        documents = list(map(_document_of, names, make_cases(shapes, protocol)))
    choices = Choices(scoring.model, count="match" if is_view(protocol) else model.scored_count)
    scores: list[Score | ScanScore] = [each for some in report.shapes.values() for each in some]
    scored = [
        ShapeScore(shape.entry, score, document, choices)
        for shape, score, document in zip(shapes, scores, documents, strict=True)
    ]
    setting = Setting(
        scoring.model, dataset.name, split, protocol, per_category=scoring.per_category
    )
    comparable = published.applies(dataset, protocol, split, scoring.per_category)
    return Evaluation(setting, report, comparable), scored


def _with_progress(shapes: list[Shape]) -> Iterator[Shape]:
    due = 0.0
    for done, shape in enumerate(shapes):
        if time.monotonic() >= due:
            report_progress(done / len(shapes))
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        yield shape


def _document_of(name: ShapeName, case: Case) -> Document:
    on_surface = bool((case.missing == case.crop.position).all(axis=1).any())
    cut = Cut(case.crop.position, on_surface, case.crop.count / CLOUD_SIZE)
    document = Document(name, rotation=UPRIGHT, cuts=(cut,), hint="find")
    return document if case.hole is None else replace(document, hint=as_position(case.hole))
