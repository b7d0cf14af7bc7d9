"""Scoring a model on the open data set, in a process of its own."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from pfnet_core.datasets import Split
from pfnet_core.evaluation.export import Evaluation
from pfnet_core.evaluation.protocols import Protocol, is_view
from pfnet_core.storage.previews import Preview
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.compare.jobs import ShapeScore, evaluate_split, replay_view
from workbench.state.explorer import Explorer
from workbench.state.library import Library
from workbench.state.outcome import ModelChoice


class Evaluator(QObject):
    progressed = Signal()
    finished = Signal()
    replayed = Signal()
    failed = Signal(str)

    def __init__(self, library: Library, explorer: Explorer) -> None:
        super().__init__()
        self.evaluation: Evaluation | None = None
        self.shapes: list[ShapeScore] = []
        self.share_done: float | None = None
        """None unless it is at work."""
        self.replay: Preview | None = None
        """The depth view that was opened last."""
        self.replaying = False
        self._library, self._explorer = library, explorer
        self._worker = Worker("evaluation", Priority.BACKGROUND)
        self._scored_file: Path | None = None
        library.dataset_changed.connect(self._drop_if_outdated)

    def start(
        self, model: str, split: Split, protocol: Protocol, per_category: int | None = None
    ) -> None:
        if dataset := self._library.dataset:
            self._scored_file, choice = dataset.file, ModelChoice(model, self._explorer.device)
            work = partial(evaluate_split, choice, dataset.file, split, protocol, per_category)
            self._worker.submit(Job(work, self._finish, self._fail, self._progress))
            self._progress(0.0)

    def cancel(self) -> None:
        self._worker.stop()
        self._progress(None)

    def open_case(self, shape: ShapeScore) -> None:
        """That very shape, crop and model, in the explorer; or a depth view, in `replay`."""
        assert self.evaluation is not None
        explorer, setting = self._explorer, self.evaluation.setting
        if is_view(setting.protocol):
            assert self._scored_file is not None
            choice = ModelChoice(setting.model, explorer.device)
            work = partial(replay_view, choice, self._scored_file, shape.index, setting.protocol)
            job = Job(work, partial(self._take_replay, self.evaluation), self._not_replayed)
            explorer.worker.submit(job, key="replay")
            self._set_replay(None, waiting=True)
            return
        assert shape.cut is not None
        if not explorer.model or explorer.model.source != setting.model:
            explorer.choose_model(setting.model)
        explorer.set_count(shape.count)
        explorer.expect(shape.entry, shape.cut)
        self._library.choose(shape.index)

    def _take_replay(self, evaluation: Evaluation, replay: Preview) -> None:
        if evaluation is self.evaluation:
            self._set_replay(replay)

    def _not_replayed(self, reason: str) -> None:
        self._set_replay(None)
        self.failed.emit(reason)

    def _set_replay(self, replay: Preview | None, *, waiting: bool = False) -> None:
        self.replay, self.replaying = replay, waiting
        self.replayed.emit()

    def _drop_if_outdated(self) -> None:
        if self._library.dataset and self._library.dataset.file != self._scored_file:
            self._finish((None, []))

    def _progress(self, share: float | None) -> None:
        self.share_done = share
        self.progressed.emit()

    def _finish(self, result: tuple[Evaluation | None, list[ShapeScore]]) -> None:
        self.cancel()
        self.evaluation, self.shapes = result
        self._set_replay(None)
        self.finished.emit()

    def _fail(self, reason: str) -> None:
        self.cancel()
        self.failed.emit(reason)
