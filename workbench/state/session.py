"""The open document with its history, and the result that follows from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from psygnal import Signal

from pfnet_core import Frame, Pose
from pfnet_core.formats import about_left_behind
from pfnet_core.geometry import Points, Position, Transform, as_position
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.scans.edits import Accept, Edit, Select
from workbench.processes.worker import Job, Worker
from workbench.state import cutting
from workbench.state.answers import Answers
from workbench.state.document import (
    VIEWPOINT_DISTANCE,
    Choices,
    Cut,
    Document,
    ScanFile,
    ShapeName,
    Source,
    rotation_of,
)
from workbench.state.drawing import Pane
from workbench.state.errand import Errand
from workbench.state.history import History
from workbench.state.jobs import completing, saving, spoiling
from workbench.state.layers import Layers
from workbench.state.look import Look, stages_of
from workbench.state.result import Request, Result, Sample
from workbench.state.shelf import Shelf
from workbench.state.work import Work, work_on

_SAME_SIZE = (0.7, 1.4)
"""While edits keep the radius within these factors, the picture holds still."""


class Session:
    changed = Signal()
    asked = Signal()
    """Whatever a model's answer depends on may have changed."""
    opened = Signal()
    reframed = Signal()
    another_file_opened, another_file_completed = Signal(), Signal()
    grown = Signal(int)
    """The stages after so many are new, and may be animated."""
    cut_completed = Signal()
    """A new shape's or a one-off cut's result has come, as opposed to a drag's."""
    columns_needed = Signal(str, str)
    """With the file and the question."""
    said = Signal(str)
    failed = Signal(str)
    retried = Signal()
    """The user has chosen another model or source, which may mend what last failed."""

    def __init__(self, reader: Worker, model: str | None, device: str) -> None:
        self.device, self.worker = device, Worker("model")
        self.answers, self.errand, self.shelf = Answers(self.worker), Errand(), Shelf(device)
        self.history = History(Document(ScanFile("")))
        self.choices, self.look, self.frame = Choices(model), Look(), Frame()
        self.panes: tuple[Pane, ...] = ()
        self.sample: Sample | None = None
        """None until a document is open."""
        self.aside: Work | None = None
        """The last file while a shape is open, and the last shape while a file is."""
        self.selection: Select | None = None
        self.saved_edits: tuple[Edit, ...] = ()
        self._reader, self._first_model = reader, model
        self._good_model: str | None = None
        self._found, self._hole_radius = Pose(), 0.0
        for part in (self.answers, self.errand):
            part.changed.connect(self.changed.emit)
            part.failed.connect(self.failed.emit)
        self.answers.coming.connect(self._note)
        self.answers.refused.connect(self._fall_back)

    @property
    def result(self) -> Result | None:
        return self.answers.result

    @property
    def document(self) -> Document:
        return self.history.current

    @property
    def work(self) -> Work | None:
        work = Work(self.document, self.choices, self.look, self.panes, self.frame)
        return work if self.sample else None

    @property
    def model(self) -> str:
        return self.choices.model_for(self.document)

    @property
    def layers(self) -> Layers:
        shown = self.result or self.sample
        return shown.layers if shown else {}

    @property
    def transform(self) -> Transform:
        """Into the view: by the user's pose, or else by the one last found."""
        return Transform(self.frame, self.document.pose or self._found)

    @property
    def working(self) -> bool:
        return self.answers.working

    @property
    def doing(self) -> str:
        return self.errand.doing

    @property
    def file_edits(self) -> tuple[Edit, ...]:
        """Those of the open file, or of the one set aside."""
        scan = self._work_like(ScanFile(""))
        return scan.document.edits if scan else ()

    @property
    def has_unsaved_edits(self) -> bool:
        return self.file_edits != self.saved_edits

    def request_for(self, model: str) -> Request:
        choice = self.shelf.choice(model)
        return Request(self.document, replace(self.choices, model=None), choice, self.look.by_part)

    def warm_up(self) -> None:
        """Load the first shape's model while the data set opens."""
        choice = self.shelf.choice(self._first_model or DEFAULT_MODEL)
        self.worker.submit(Job(partial(completing.warm_up, choice)), "warming")

    def open_source(self, source: Source) -> None:
        if isinstance(source, ShapeName) and source == self.document.source and not self.doing:
            return
        if self.sample or isinstance(source, ScanFile):
            self.retried.emit()
        self.open(work_on(source, self._work_like(source), self._first_model))

    def open(self, work: Work, aside: Work | None = None, *, keeps_camera: bool = False) -> None:
        """If it is refused, the document before stays open."""

        def take(sample: Sample) -> None:
            document, is_back = sample.document, work is self.aside
            is_other = document.file and document.name != self.document.name
            if self.sample and bool(document.file) != bool(self.document.file):
                self.aside = self.work
            self.aside = aside or self.aside
            if not is_back and (scan := work if document.file else aside):
                self.saved_edits = scan.document.edits
            # Its edits can be undone one by one, wherever it comes from.
            steps = range(len(document.edits) + 1)
            self.history = History(*(replace(document, edits=document.edits[:n]) for n in steps))
            self.choices, self.look, self.panes = work.choices, work.look, work.panes
            self.frame, self._found, self._hole_radius = work.frame or sample.frame, Pose(), 0.0
            self._adopt(sample)
            self.opened.emit()
            if not keeps_camera:
                then = self.cut_completed if document.is_crop else self.reframed
                self.answers.afterwards = [then.emit]
                if is_other and not is_back:
                    self.another_file_opened.emit()
                    self.answers.afterwards.append(self.another_file_completed.emit)
                self.reframed.emit()
            self._ask()

        if self.errand.saves:
            self.errand.afterwards = partial(self.open, work, aside, keeps_camera=keeps_camera)
        else:
            self._load(f"Opening {work.document.name}", work.document, take)

    def swap(self) -> None:
        if self.aside:
            self.open(self.aside)

    def change(self, *, final: bool = True, **fields: Any) -> None:
        """Of the document. A gesture passes `final` only at its end."""
        document = replace(self.document, **fields)

        def step() -> None:
            self.history.current = document
            if final:
                self.history.commit()

        self._go_to(document, step)

    def cut(self, *cuts: Cut, **fields: Any) -> None:
        """In place of the cuts so far."""
        if not self.doing:
            self.answers.afterwards = [self.cut_completed.emit]
            self.change(cuts=cuts, hint=self.document.unmarked, **fields)

    def cut_at(self, position: Position, *, on_surface: bool, another: bool = False) -> None:
        cuts = cutting.cuts_at(position, self.document.cuts, on_surface=on_surface, another=another)
        self.cut(*cuts, sensor=self.document.sensor if on_surface or another else None)

    def can_remove(self, part: int) -> bool:
        return self.sample is not None and spoiling.can_remove(part, self.sample.parts)

    def remove_part(self, part: int) -> None:
        if self.can_remove(part):
            self.cut(cutting.cut_of_part(part, self.document.cuts), sensor=None)

    def test_at(self, position: Position) -> None:
        assert self.sample is not None
        cut = cutting.cut_for_a_test(position, self.sample.points, self._hole_radius)
        self.change(cuts=(cut,), sensor=None, hint="auto")

    def viewpoint(self, direction: Points) -> Position:
        """Just outside the object, in a direction of the view."""
        place = direction / np.linalg.norm(direction) * VIEWPOINT_DISTANCE
        return as_position(self.transform.restore(place))

    def set_pose(self, pose: Pose | None, *, final: bool = True) -> None:
        """None goes back to the one that the model finds."""
        self.change(rotation=pose and rotation_of(pose), final=final)
        if final:
            self.reframed.emit()

    def edit(self, edit: Edit, **fields: Any) -> None:
        if not isinstance(edit, Accept):  # the holes will have other numbers
            fields["skipped"] = ()
        self.change(edits=(*self.document.edits, edit), **fields)

    def skip(self, number: int, *, skipped: bool) -> None:
        others = set(self.document.skipped) - {number}
        self.change(skipped=tuple(sorted(others | {number} if skipped else others)), hint="auto")

    def accept(self) -> None:
        if self.working:
            self.answers.afterwards.append(self.accept)
        elif self.result and self.result.accept:
            self.edit(self.result.accept, hint=None)

    def undo(self) -> None:
        self._go_to(self.history.before, self.history.undo)

    def redo(self) -> None:
        self._go_to(self.history.after, self.history.redo)

    def choose(self, **fields: Any) -> None:
        if fields.get("subject", self.choices.subject) != self.choices.subject:
            self.answers.afterwards.append(self.reframed.emit)
        self.choices = replace(self.choices, **fields)
        self._forget_the_point()
        self._ask(again="model" in fields)

    def choose_model(self, source: str) -> None:
        self.shelf.reopen(source)
        self._first_model = self._first_model if self.sample else source
        self.retried.emit()
        self.choose(model=source)

    def add_results(self, folder: str) -> None:
        self.shelf.add_results(folder)
        self.asked.emit()

    def show(self, look: Look | None = None, **fields: Any) -> None:
        self.look = replace(look or self.look, **fields)
        if "selected" in fields:
            self.answers.inspect(self.look.selected)
        if self.look.by_part and not (self.result and self.result.labelled_by):
            self._ask()
        self.asked.emit()
        self.changed.emit()

    def toggle(self, layer: str) -> None:
        self.show(self.look.restyled(layer, visible=layer not in self.look.shown(self.layers)))

    def go_to_stage(self, stage: int | None, start: int | None = None) -> None:
        """Show so many stages, and grow those after `start`: by default, the new ones."""
        start = self.look.stage_in(self.layers) if start is None else start
        last = len(stages_of(self.layers))
        self.show(self.look.at_stage(stage and int(np.clip(stage, 0, last)), self.layers))
        self.grown.emit(start)

    def select(self, selection: Select | None) -> None:
        holds_points = selection and self.sample and selection.contains(self.sample.points).any()
        self.selection = selection if holds_points else None
        self.changed.emit()

    def save(
        self, target: Path, layer: str | None = None, then: Callable[[], object] | None = None
    ) -> None:
        """What is on screen, so with the completion that awaits acceptance; or one layer."""
        if self.doing:
            self.failed.emit(f"{self.doing} is not finished, so {target} was not written.")
            return
        document, request = self.document, self.request_for(self.model)
        if not (self.result or self.working):  # whatever has failed to complete is not tried again
            request = replace(request, document=replace(document, hint=None))

        def done(saved: saving.Saved) -> None:
            self.said.emit(f"Wrote {target}.{about_left_behind(saved.left_behind)}")
            if document.file and not layer:
                self.saved_edits = document.edits
            if saved.document:
                self.open(Work(saved.document, self.choices, self.look, self.panes))
            self.errand.afterwards = self.errand.afterwards or then  # the later wish wins

        work = partial(saving.save, request, target, layer)
        self.errand.start(f"Saving {target.name}", self.worker, work, done, saves=True)

    def _work_like(self, source: Source) -> Work | None:
        works = (each for each in (self.work, self.aside) if each)
        return next((each for each in works if type(each.document.source) is type(source)), None)

    def _go_to(self, document: Document, step: Callable[[], None]) -> None:
        """`step` makes it the history's, but only once its edits have worked."""

        def take(sample: Sample) -> None:
            step()
            self._adopt(sample)
            self._forget_the_point()
            if not _SAME_SIZE[0] < sample.frame.radius / self.frame.radius < _SAME_SIZE[1]:
                self.frame = sample.frame
                self.reframed.emit()
            self._ask()

        if self.sample is None or self.doing:
            return
        if document.basis != self.sample.document.basis:
            self._load("Editing", document, take)
            return
        if document != self.document:
            self._forget_the_point()
        step()
        self._ask()

    def _load(self, doing: str, document: Document, then: Callable[[Sample], None]) -> None:
        def take(loaded: Sample | Exception) -> None:
            if isinstance(loaded, Sample):
                then(loaded)
            elif document.reference:
                self.failed.emit(str(loaded))
            elif document.file:
                self.columns_needed.emit(document.file.path, str(loaded))

        # A plain shape needs no torch, and so shows while the model's process is still starting.
        is_plain = isinstance(document.source, ShapeName) and not document.source.view
        worker = self._reader if is_plain and not any(document.basis[1:]) else self.worker
        self.errand.start(doing, worker, partial(spoiling.load, document), take)

    def _adopt(self, sample: Sample) -> None:
        self.sample, self.selection = sample, None
        self.answers.clear()
        self.answers.inspect(self.look.selected)

    def _forget_the_point(self) -> None:
        self.look = replace(self.look, selected=None)
        self.answers.inspect(None)

    def _ask(self, *, again: bool = False) -> None:
        if self.sample:
            self.answers.ask(self.request_for(self.model), again=again)
        self.asked.emit()
        self.changed.emit()

    def _note(self, result: Result) -> None:
        if self.result and stages_of(self.layers) != stages_of(result.layers):
            self.look = self.look.at_stage(None, self.layers)
        self._good_model = self.choices.model
        self._hole_radius = result.hole_radius or self._hole_radius
        if result.request.document.rotation is None:
            self._found = result.pose
        self.shelf.add_model(self.model)

    def _fall_back(self, refused: str) -> None:
        if refused == self.choices.model:
            self.choose(model=None if self._good_model == refused else self._good_model)
