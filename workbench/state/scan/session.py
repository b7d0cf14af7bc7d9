"""The open scan: its history, its completion, and saving it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from pfnet_core import Frame, Pose
from pfnet_core.geometry import Points, Transform
from pfnet_core.pipeline.edits import Edit, Select
from workbench.processes.worker import Job, Worker
from workbench.state.history import History
from workbench.state.outcome import ModelChoice
from workbench.state.scan import jobs
from workbench.state.scan.setup import Answer, Choices, Digest, ScanFile, Setup, rotation_of

_SAME_SIZE = (0.7, 1.4)
"""While edits keep the scan's radius within these factors, the picture holds still."""


class ScanSession(QObject):
    changed = Signal()
    opened = Signal(str)
    reframed = Signal()
    columns_needed = Signal(str, str)
    """With the file and the question."""
    said = Signal(str)
    failed = Signal(str)

    def __init__(self, device: str) -> None:
        super().__init__()
        self.digest: Digest | None = None
        self.history = History(Setup())
        self.choices = Choices()
        self.answer: Answer | None = None
        self.selection: Select | None = None
        self.guide: Points | None = None
        self.frame = Frame()
        """What the view shows as the unit sphere."""
        self.doing = ""
        """The slow thing under way, during which the scan cannot be changed."""
        self.saved_edits: tuple[Edit, ...] = ()
        self.completing: Job[Answer] | None = None
        """The latest question, until it is answered. Meanwhile `answer` is out of date."""
        self._once_answered: Callable[[], None] | None = None
        self._device = device
        self._worker = Worker("scan")

    @property
    def setup(self) -> Setup:
        return self.history.current

    @property
    def transform(self) -> Transform:
        return Transform(self.frame, self.setup.pose)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def has_unsaved_edits(self) -> bool:
        return self.setup.edits != self.saved_edits

    def open(self, file: ScanFile, setup: Setup | None = None, frame: Frame | None = None) -> None:
        """If it is refused, the scan before stays open."""
        if setup is None:
            surveyed = Path(file.path).suffix.lower() in (".las", ".laz")
            setup = Setup(rotation=rotation_of(Pose.with_up("z" if surveyed else "y")))

        def take(result: Digest | Exception) -> None:
            if isinstance(result, Exception):
                self.columns_needed.emit(file.path, str(result))
                return
            self.digest, self.frame, self.answer = result, frame or result.frame, None
            self.history, self.saved_edits, self.selection = History(setup), setup.edits, None
            self.opened.emit(file.path)
            if frame is None:
                self.reframed.emit()
            self._complete()

        self._slowly(
            f"Opening {Path(file.path).name}", partial(jobs.open_scan, file, setup.edits), take
        )

    def change(self, *, final: bool = True, **fields: Any) -> None:
        """Of the pose or the hole. A gesture passes `final` only at its end."""
        if self.digest and not self.doing:
            self.history.current = replace(self.setup, **fields)
            if final:
                self.history.commit()
            self._complete()

    def set_pose(self, pose: Pose, *, final: bool = True) -> None:
        self.change(rotation=rotation_of(pose), final=final)
        if final:
            self.reframed.emit()

    def choose(self, **fields: Any) -> None:
        before, self.choices = self.choices, replace(self.choices, **fields)
        if self.choices.shows_guide and {"shows_guide", "category"} & set(fields):
            guess = self.answer.completion.category if self.answer else None
            work = partial(jobs.guide_shape, self.choices.category or guess)
            self._worker.submit(Job(work, self._take_guide, self.failed.emit), "guide")
        if any(
            getattr(before, name) != getattr(self.choices, name)
            for name in ("model", "category", "count")
        ):
            self._complete()
        self.changed.emit()

    def select(self, selection: Select | None) -> None:
        holds_points = (
            selection
            and self.digest
            and any(
                selection.contains(each).any()
                for each in (self.digest.measured, self.digest.accepted)
            )
        )
        self.selection = selection if holds_points else None
        self.changed.emit()

    def edit(self, edit: Edit, **fields: Any) -> None:
        """It joins the history only once it has worked."""
        setup = replace(self.setup, edits=(*self.setup.edits, edit), **fields)

        def commit() -> None:
            self.history.current = setup
            self.history.commit()

        self._show_edits(setup.edits, commit)

    def accept(self) -> None:
        if self.completing:
            self._once_answered = self.accept
        elif self.answer and self.answer.accept:
            self.edit(self.answer.accept, hole=None)

    def undo(self) -> None:
        self._travel(self.history.undo)

    def redo(self) -> None:
        self._travel(self.history.redo)

    def suggest_pose(self) -> None:
        if self.digest and not self.doing:
            work = partial(jobs.suggest_pose, self.digest.file, self.setup.edits, self._model)
            self._slowly("Trying poses", work, self.set_pose)

    def save(self, target: Path, rows: str = "all") -> None:
        """What is on screen, so with the completion that awaits acceptance."""
        if self.digest is None or self.doing:
            return
        file, setup = self.digest.file, self.setup
        over_source = target.resolve() == Path(file.path).resolve()
        if over_source and rows != "all":
            self.failed.emit(
                f"One layer cannot replace the open scan: choose another name than {target}."
            )
            return
        if self.completing:
            self._once_answered = partial(self.save, target, rows)
            return
        pending = (self.answer.accept,) if self.answer and self.answer.accept else ()
        whole = replace(setup, edits=setup.edits + pending)

        def done(count: int) -> None:
            self.said.emit(f"Wrote {count:,} points to {target}.")
            if rows == "all":
                self.saved_edits = setup.edits
            if over_source:  # the edits are now in the file
                self.open(ScanFile(file.path), Setup(rotation=setup.rotation, hole=None))

        work = partial(jobs.save, file, whole, self._model, self.choices.category, target, rows)
        self._slowly(f"Saving {target.name}", work, done)

    def shut_down(self) -> None:
        self._worker.stop()

    @property
    def _model(self) -> ModelChoice:
        return ModelChoice(self.choices.model, self._device)

    def _travel(self, move: Callable[[], None]) -> None:
        if self.digest and not self.doing:
            move()
            if self.setup.edits == self.digest.edits:
                self._complete()
            else:
                self._show_edits(self.setup.edits, lambda: None)

    def _show_edits(self, edits: tuple[Edit, ...], first: Callable[[], None]) -> None:
        def take(digest: Digest) -> None:
            first()
            self.digest, self.selection, self.answer = digest, None, None
            if not _SAME_SIZE[0] < digest.frame.radius / self.frame.radius < _SAME_SIZE[1]:
                self.frame = digest.frame
                self.reframed.emit()
            self._complete()

        if self.digest and not self.doing:
            self._slowly("Editing", partial(jobs.digest, self.digest.file, edits), take)

    def _slowly(self, doing: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        def end(report: Callable[[Any], None], value: Any) -> None:
            self.doing = ""
            report(value)
            self.changed.emit()

        self.doing = doing
        self._worker.submit(Job(work, partial(end, then), partial(end, self.failed.emit)), work)
        self.changed.emit()

    def _complete(self) -> None:
        self.completing = None
        if (digest := self.digest) is None or self.setup.hole is None:
            self.answer = None
        else:

            def take(answer: Answer | None) -> None:
                if digest is self.digest and self.completing:
                    self._take_answer(answer, latest=job is self.completing)

            def fail(reason: str) -> None:
                self._once_answered = None
                self.failed.emit(reason)
                take(None)

            asked = self.setup, self._model, self.choices.category, self.choices.count
            job: Job[Answer] = Job(partial(jobs.complete, digest.file, *asked), take, fail)
            self.completing = job
            self._worker.submit(job)
        self.changed.emit()

    def _take_answer(self, answer: Answer | None, *, latest: bool) -> None:
        self.answer = answer
        if latest:
            waiting, self.completing, self._once_answered = self._once_answered, None, None
            if waiting:
                waiting()
        self.changed.emit()

    def _take_guide(self, points: Points) -> None:
        self.guide = points
        self.changed.emit()
