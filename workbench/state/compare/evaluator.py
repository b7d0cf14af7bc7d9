"""Scoring a model on the open data set, in a process of its own."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from pfnet_core.datasets import Split
from pfnet_core.evaluation.export import Evaluation
from pfnet_core.evaluation.protocols import Protocol
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.compare.jobs import ShapeScore, evaluate_split
from workbench.state.explorer import Explorer
from workbench.state.library import Library
from workbench.state.outcome import ModelChoice


class Evaluator(QObject):
    progressed = Signal()
    finished = Signal()
    failed = Signal(str)

    def __init__(self, library: Library, explorer: Explorer) -> None:
        super().__init__()
        self.evaluation: Evaluation | None = None
        self.shapes: list[ShapeScore] = []
        self.share_done: float | None = None
        """None unless it is at work."""
        self._library, self._explorer = library, explorer
        self._worker = Worker("evaluation", Priority.BACKGROUND)
        self._scored_file: Path | None = None
        library.dataset_changed.connect(self._drop_if_outdated)

    def start(self, model: str, split: Split, protocol: Protocol) -> None:
        if dataset := self._library.dataset:
            self._scored_file, choice = dataset.file, ModelChoice(model, self._explorer.device)
            work = partial(evaluate_split, choice, dataset.file, split, protocol)
            self._worker.submit(Job(work, self._finish, self._fail, self._progress))
            self._progress(0.0)

    def cancel(self) -> None:
        self._worker.stop()
        self._progress(None)

    def open_case(self, shape: ShapeScore) -> None:
        """That very shape, crop and model, in the explorer."""
        assert self.evaluation is not None
        explorer, model = self._explorer, self.evaluation.setting.model
        if not explorer.model or explorer.model.source != model:
            explorer.choose_model(model)
        explorer.set_count(None)
        explorer.expect(shape.entry, shape.cut)
        self._library.choose(shape.index)

    def _drop_if_outdated(self) -> None:
        if self._library.dataset and self._library.dataset.file != self._scored_file:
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
