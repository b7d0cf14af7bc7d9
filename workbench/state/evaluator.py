"""Scoring methods on the open data set, in a process of its own, and the figure made of that."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from psygnal import Signal

from pfnet_core import load_model
from pfnet_core.datasets import CLOUD_SIZE, Dataset, Subset, open_dataset
from pfnet_core.evaluation.contest import cars_of, pcn_beside, score_methods
from pfnet_core.evaluation.matching import References
from pfnet_core.evaluation.methods import (
    FolderMethod,
    Method,
    ModelMethod,
    folder_names,
    holds_results,
)
from pfnet_core.evaluation.overlap import default_split
from pfnet_core.evaluation.protocols import Case, Protocol, is_pair, is_view
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.evaluation.suite import Key, Suite
from pfnet_core.geometry import as_position
from workbench.processes.child import report_progress
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.document import UPRIGHT, Choices, Cut, Document, ShapeName, short_name
from workbench.state.drawing import MAX_PANES, Pane
from workbench.state.jobs import plating, questions
from workbench.state.jobs.completing import share_the_cores
from workbench.state.layers import INPUT, TRUTH
from workbench.state.library import Library
from workbench.state.plate import MAX_ROWS, Pick, Plate, Row, ranked
from workbench.state.session import Session
from workbench.state.work import Work

_SECONDS_BETWEEN_REPORTS = 0.3


@dataclass(frozen=True)
class Scoring:
    """What to evaluate."""

    methods: tuple[str, ...]
    """Models, and folders of results."""
    split: Subset | None
    """None leaves it to the data set and the models."""
    protocol: Protocol
    per_category: int | None = None

    @property
    def panes(self) -> tuple[Pane, ...]:
        """For a scored input. One model needs none."""
        if len(self.methods) == 1 and not holds_results(self.methods[0]):
            return ()
        panes = [*map(Pane, self.methods), Pane(level=TRUTH)]
        return (*[Pane(level=INPUT)] * (len(panes) < MAX_PANES), *panes[:MAX_PANES])


class Evaluator:
    progressed = Signal()
    finished = Signal()
    plate_changed = Signal()
    failed = Signal(str)

    def __init__(self, library: Library, session: Session) -> None:
        self.scoring: Scoring | None = None
        """What was last started."""
        self.board: Scoreboard | None = None
        """Its outcome, once there is one."""
        self.share_done: float | None = None
        """None unless it is at work."""
        self.plate: Plate | None = None
        self._cells: dict[tuple[ShapeName, tuple[str, ...]], list[plating.Cell]] = {}
        self._library, self._session = library, session
        self._worker = Worker("evaluation", Priority.BACKGROUND)
        self._dataset: Dataset | None = None
        self._count: int | None = None
        library.dataset_changed.connect(self._drop_if_outdated)

    @property
    def compares(self) -> bool:
        """Whether the open document is one that several methods were scored on."""
        panes = self._session.panes
        return bool(self.scoring and panes and panes == self.scoring.panes)

    def start(self, scoring: Scoring, plate: Plate | None = None) -> None:
        """The figure keeps its rows, unless the scoring succeeds under another protocol."""
        if dataset := self._library.dataset:
            self.scoring, self._dataset, self.plate = scoring, dataset, plate or self.plate
            self._finish((None, None))
            work = partial(evaluate, scoring, dataset, self._session.device)
            self._worker.submit(Job(work, self._finish, self._fail, self._progress))
            self._progress(0.0)

    def cancel(self) -> None:
        self._worker.stop()
        self._progress(None)

    def shape_at(self, place: int) -> ShapeName:
        """The input at a place in the board's keys."""
        assert self.board
        assert self._dataset
        key, protocol = self.board.keys[place], self.board.setting.protocol
        name = ShapeName.of(self._dataset, key.entry)
        if is_view(protocol) or is_pair(protocol):
            return replace(name, view=protocol, variant=key.view)
        return name

    def open_case(self, place: int) -> None:
        assert self.scoring
        scoring, session = self.scoring, self._session
        model = next((each for each in scoring.methods if not holds_results(each)), None)
        shape = self.shape_at(place)
        choices = Choices(model, count="match" if shape.view else self._count)

        def show(document: Document) -> None:
            look = replace(session.look.at_stage(None, session.layers), selected=None)
            session.open(Work(document, choices, look, scoring.panes or session.panes))

        work = partial(_document_of, shape, scoring.protocol)
        session.worker.submit(Job(work, show, self.failed.emit), "case")

    def set_plate(self, plate: Plate) -> None:
        self.plate = plate
        self.plate_changed.emit()

    def add_row(self, choice: Pick | int) -> None:
        """A place in the board's keys, or the next that fits a description."""
        assert self.board
        assert self.plate
        rows, places = (
            self.plate.rows,
            [choice] if isinstance(choice, int) else ranked(self.board, choice),
        )
        taken = {replace(row.shape, converted="") for row in rows}
        shapes = (s for s in map(self.shape_at, places) if replace(s, converted="") not in taken)
        if len(rows) < MAX_ROWS and (shape := next(shapes, None)):
            self.set_plate(self.plate.with_row(len(rows), Row(shape, shape.category)))

    def cells_of(self, row: Row) -> list[plating.Cell]:
        """None at first: `plate_changed` says when they have come."""
        if not (plate := self.plate):
            return []
        cells, session, key = self._cells, self._session, (row.shape, plate.methods)

        def take(found: list[plating.Cell]) -> None:
            cells[key] = found
            self.plate_changed.emit()

        if key not in cells:
            cells[key] = []
            work = partial(
                plating.cells_of, row.shape, plate.protocol, plate.methods, session.device
            )
            session.worker.submit(Job(work, take, self.failed.emit), row.shape)
        return cells[key]

    def _drop_if_outdated(self) -> None:
        dataset = self._library.dataset
        if dataset and self._dataset and dataset.file != self._dataset.file:
            self.scoring = self.plate = self._dataset = None
            self._finish((None, None))

    def _progress(self, share: float | None) -> None:
        self.share_done = share
        self.progressed.emit()

    def _finish(self, result: tuple[Scoreboard | None, int | None]) -> None:
        self.board, self._count = result
        self._cells = {}
        if self.board and self.scoring and self._dataset:
            if not self.plate or self.plate.protocol != self.scoring.protocol:
                ends = ("Input", "Ground truth") if self._dataset.has_truth else ("Input",)
                self.plate = Plate(self.scoring.protocol, (), ends)
            titles = zip(self.scoring.methods, map(short_name, self.board.scores), strict=True)
            self.plate = self.plate.with_methods(dict(titles))
        self.cancel()
        self.finished.emit()

    def _fail(self, reason: str) -> None:
        self.cancel()
        self.failed.emit(reason)


def evaluate(scoring: Scoring, dataset: Dataset, device: str) -> tuple[Scoreboard, int | None]:
    """What `pfnet evaluate` does; and how many points a crop asks for, if not a model's own."""
    share_the_cores()
    folders = list(filter(holds_results, scoring.methods))
    models = {each: load_model(each, device) for each in scoring.methods if each not in folders}
    split = scoring.split or default_split(dataset, (each.training for each in models.values()))
    suite = Suite(dataset, scoring.protocol, split, scoring.per_category)
    names = folder_names(list(map(Path, folders)), scoring.methods)
    methods: dict[str, Method] = {
        folder: FolderMethod(name, Path(folder), suite)
        for folder, name in zip(folders, names, strict=True)
    }
    methods |= {source: ModelMethod(source, model) for source, model in models.items()}
    pcn = None if dataset.has_truth else pcn_beside(dataset)
    board = score_methods(
        suite,
        [methods[source] for source in scoring.methods],
        references=References(cars_of(open_dataset(pcn))) if pcn else None,
        track=_with_progress,
    )
    counts = (model.scored_count for model in models.values())
    return board, next(filter(None, counts), None)


def _with_progress(keys: list[Key]) -> Iterator[Key]:
    due = 0.0
    for done, key in enumerate(keys):
        if time.monotonic() >= due:
            report_progress(done / len(keys))
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        yield key


def _document_of(name: ShapeName, protocol: Protocol) -> Document:
    """The very question that was scored."""
    case = questions.asked(name, protocol).question
    if not isinstance(case, Case):
        return Document.of_input(name)
    on_surface = bool((case.missing == case.crop.position).all(axis=1).any())
    cut = Cut(case.crop.position, on_surface, case.crop.count / CLOUD_SIZE)
    document = Document(name, rotation=UPRIGHT, cuts=(cut,), hint="find")
    return document if case.hole is None else replace(document, hint=as_position(case.hole))
