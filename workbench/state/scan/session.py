"""The open scan: its history, its completion, and saving it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from pfnet_core import Frame, Pose
from pfnet_core.geometry import Points, Transform
from pfnet_core.models import SCAN_MODEL
from pfnet_core.scans.edits import Edit, Select
from workbench.processes.worker import Job, Worker
from workbench.state.history import History
from workbench.state.scan import jobs
from workbench.state.scan.setup import Answer, Choices, Digest, Reply, ScanFile, Setup, rotation_of

_SAME_SIZE = (0.7, 1.4)
"""While edits keep the scan's radius within these factors, the picture holds still."""
_FRESH = Setup()
_ASKED = ("model", "category", "count", "min_confidence")
"""The choices that an answer depends on."""


class ScanSession(QObject):
    changed = Signal()
    opened = Signal(str)
    reframed = Signal()
    columns_needed = Signal(str, str)
    """With the file and the question."""
    said = Signal(str)
    failed = Signal(str)

    def __init__(self, device: str, model: str = SCAN_MODEL) -> None:
        super().__init__()
        self.digest: Digest | None = None
        self.history = History(Setup())
        self.choices = Choices(model)
        self.answer: Answer | None = None
        self.remark = ""
        """Why nothing is added, where that is no fault."""
        self.selection: Select | None = None
        self.guide: Points | None = None
        self.frame = Frame()
        """What the view shows as the unit sphere."""
        self.doing = ""
        """The slow thing under way, during which the scan cannot be changed."""
        self.saved_edits: tuple[Edit, ...] = ()
        self.completing: Job[Reply] | None = None
        """The latest question, until it is answered. Meanwhile `answer` is out of date."""
        self._once_answered: Callable[[], None] | None = None
        self._found = Pose()
        self._guide_category: str | None = None
        self._keeps_camera = False
        """A scene's camera is already that of the pose which is about to be found."""
        self._device = device
        self._worker = Worker("scan")

    @property
    def setup(self) -> Setup:
        return self.history.current

    @property
    def pose(self) -> Pose:
        """As the view shows it: the user's, or else the one last found."""
        return self.setup.pose or self._found

    @property
    def transform(self) -> Transform:
        return Transform(self.frame, self.pose)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def has_unsaved_edits(self) -> bool:
        return self.setup.edits != self.saved_edits

    def open(
        self,
        file: ScanFile,
        setup: Setup = _FRESH,
        frame: Frame | None = None,
        choices: Choices | None = None,
    ) -> None:
        """If it is refused, the scan before stays open."""

        def take(result: Digest | Exception) -> None:
            if isinstance(result, Exception):
                self.columns_needed.emit(file.path, str(result))
                return
            self.digest, self.frame, self.answer = result, frame or result.frame, None
            self.history, self.saved_edits, self.selection = History(setup), setup.edits, None
            self.choices, self.remark = choices or self.choices.for_another_scan(), ""
            self._found, self._once_answered = Pose(), None
            self._keeps_camera = frame is not None and setup.rotation is None
            self.opened.emit(file.path)
            if frame is None:
                self.reframed.emit()
            self._complete()
            self._fetch_guide()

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

    def set_pose(self, pose: Pose | None, *, final: bool = True) -> None:
        """None goes back to the one that the model finds."""
        self.change(rotation=pose and rotation_of(pose), final=final)
        if final:
            self.reframed.emit()

    def choose(self, **fields: Any) -> None:
        before, self.choices = self.choices, replace(self.choices, **fields)
        if {"shows_guide", "category"} & set(fields):
            self._fetch_guide()
        if any(getattr(before, name) != getattr(self.choices, name) for name in _ASKED):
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
        if self.doing:
            return
        if self.completing:
            self._once_answered = self.accept
        elif self.answer and self.answer.accept:
            self.edit(self.answer.accept, hole=None)

    def undo(self) -> None:
        self._travel(self.history.undo)

    def redo(self) -> None:
        self._travel(self.history.redo)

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
            # It counts as under way, so that nothing drops it unasked.
            self.doing = f"Saving {target.name}"
            self._once_answered = partial(self._save_at_last, target, rows)
            self.changed.emit()
            return
        # Whatever has failed to complete is not tried again.
        shown = setup if self.answer else replace(setup, hole=None)

        # A file that is written as it came keeps its columns.
        untouched = not (setup.edits or (self.answer and self.answer.accept))
        columns = file.columns if untouched else None

        def done(count: int) -> None:
            self.said.emit(f"Wrote {count:,} points to {target}.")
            if rows == "all":
                self.saved_edits = setup.edits
            if over_source:  # the edits are now in the file
                again = Setup(rotation=rotation_of(self.pose), hole=None)
                self.open(ScanFile(file.path, columns), again, choices=self.choices)

        work = partial(jobs.save, file, shown, self.choices, self._device, target, rows)
        self._slowly(f"Saving {target.name}", work, done)

    def _save_at_last(self, target: Path, rows: str) -> None:
        self.doing = ""
        self.save(target, rows)

    def shut_down(self) -> None:
        self._worker.stop()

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
            self.digest, self.selection, self.answer, self.remark = digest, None, None, ""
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
        digest, setup, self.completing = self.digest, self.setup, None
        if setup.hole is None:
            self.answer, self.remark = None, ""
        if digest and (setup.hole is not None or setup.rotation is None):

            def take(reply: Reply) -> None:
                if digest is self.digest and self.completing:
                    before = self.pose
                    if setup.rotation is None:
                        self._found = reply.found or Pose()
                    self._take_reply(reply, before, latest=job is self.completing)

            def fail(reason: str) -> None:
                if self._once_answered:
                    self._once_answered, self.doing = None, ""
                self.failed.emit(reason)
                take(Reply(self._found))

            work = partial(jobs.complete, digest.file, setup, self.choices, self._device)
            job: Job[Reply] = Job(work, take, fail)
            self.completing = job
            self._worker.submit(job)
        self.changed.emit()

    def _take_reply(self, reply: Reply, pose_before: Pose, *, latest: bool) -> None:
        if self.setup.hole is not None:
            self.answer, self.remark = reply.answer, reply.remark
        if rotation_of(pose_before) != rotation_of(self.pose) and not self._keeps_camera:
            self.reframed.emit()
        self._keeps_camera = False
        if latest:
            waiting, self.completing, self._once_answered = self._once_answered, None, None
            if self._guide_category != self._category:
                self._fetch_guide()
            if waiting:
                waiting()
        self.changed.emit()

    @property
    def _category(self) -> str | None:
        guess = self.answer.completion.category if self.answer else self._guide_category
        return self.choices.category or guess

    def _fetch_guide(self) -> None:
        if self.choices.shows_guide:
            self._guide_category = self._category
            work = partial(jobs.guide_shape, self._guide_category)
            self._worker.submit(Job(work, self._take_guide, self.failed.emit), "guide")

    def _take_guide(self, points: Points) -> None:
        self.guide = points
        self.changed.emit()
