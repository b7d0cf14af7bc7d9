"""The open shape, the cut in it, the model, and the completion that follows from them."""

from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np
from PySide6.QtCore import QObject, Signal

from pfnet_core.datasets import Shape
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL
from pfnet_core.models.loading import ready_models
from workbench.processes.worker import Job, Worker
from workbench.state import completing
from workbench.state.cut import Cut, can_remove
from workbench.state.history import History
from workbench.state.outcome import Count, ModelChoice, Outcome, Request

VIEWPOINT_DISTANCE = 1.1


class Named(Protocol):
    @property
    def id(self) -> str: ...


class Explorer(QObject):
    shape_changed = Signal()
    needs_framing = Signal()
    question_changed = Signal()
    """Whatever a model's answer depends on, other than the model."""
    cut_changed = Signal()
    model_chosen = Signal()
    """By the user; `model_changed` also follows a refusal."""
    model_changed = Signal()
    outcome_changed = Signal()
    fresh_cut_completed = Signal()
    """The outcome of a new shape or a one-off cut has come, as opposed to a drag's."""
    failed = Signal(str)

    def __init__(self, model: str, device: str) -> None:
        super().__init__()
        self.shape: Shape | None = None
        """As drawn in its unit sphere."""
        self.history = History(Cut())
        self.model: ModelChoice | None = None
        self.known_models = sorted(ready_models(), key=lambda name: name == SCAN_MODEL)
        """The bundled ones, those made for holes first, and every other that has loaded."""
        self.outcome: Outcome | None = None
        """Of this shape, though during a drag it may lag behind the cut."""
        self.count: Count = None
        self.seed = 0
        self.device = device
        self._expected: tuple[Named, Cut, bool] | None = None
        self._choices: dict[str, ModelChoice] = {}
        self._wants_parts = False
        self._last_good_model = ModelChoice(DEFAULT_MODEL, device)
        self._openings = 0
        self.worker = Worker("model")
        self.choose_model(model)

    @property
    def cut(self) -> Cut:
        return self.history.current

    @property
    def busy(self) -> bool:
        return self.worker.busy

    @property
    def expecting(self) -> bool:
        return self._expected is not None

    def expect(self, shape: Named, cut: Cut, *, keeps_view: bool = False) -> None:
        """When that shape comes, give it `cut`."""
        self._expected = shape, cut, keeps_view

    def show_shape(self, shape: Shape) -> None:
        """Carry the cut over, so that stepping through shapes compares like with like."""
        self.shape, self.outcome = shape.drawn(), None
        cut, keeps_view = self.cut.carried_to(self.shape), False
        if self._expected and self._expected[0].id == shape.entry.id:
            (_, cut, keeps_view), self._expected = self._expected, None
        self.history = History(cut)
        self.shape_changed.emit()
        if not keeps_view:
            self.needs_framing.emit()
        self.outcome_changed.emit()
        self._cut_moved(fresh=not keeps_view)

    def request_for(self, model: str) -> Request:
        """The present question, for any model."""
        assert self.shape is not None
        choice = self._choices.get(model) or ModelChoice(model, self.device)
        return Request(self.shape, self.cut, choice, self.count, self._wants_parts, self.seed)

    def next_seed(self) -> None:
        self.seed += 1
        self._request(fresh=False)

    def set_cut(self, cut: Cut) -> None:
        """A one-off change, as by a click."""
        self.history.current = cut
        self.history.commit()
        self._cut_moved(fresh=True)

    def cut_at(self, position: Position, *, on_surface: bool) -> None:
        self.set_cut(Cut(position, on_surface, self.cut.count, blind=self.cut.blind))

    def can_remove(self, part: int) -> bool:
        return self.shape is not None and can_remove(part, self.shape)

    def remove_part(self, part: int) -> None:
        if self.can_remove(part):
            self.set_cut(replace(self.cut, part=part, hole=None))

    def set_count(self, count: Count) -> None:
        self.count = count
        self._request(fresh=False)

    def want_parts(self, wanted: bool) -> None:
        self._wants_parts = wanted
        if wanted and not (self.outcome and self.outcome.labelled_by):
            self._request(fresh=False)

    def cut_from(self, direction: Points) -> None:
        position = direction / np.linalg.norm(direction) * VIEWPOINT_DISTANCE
        self.cut_at(as_position(position), on_surface=False)

    def preview(self, cut: Cut) -> None:
        """One moment of a gesture, which `commit` ends."""
        self.history.current = cut
        self._cut_moved()

    def commit(self) -> None:
        self.history.commit()
        self.cut_changed.emit()

    def undo(self) -> None:
        self.history.undo()
        self._cut_moved()

    def redo(self) -> None:
        self.history.redo()
        self._cut_moved()

    def choose_model(self, source: str) -> None:
        self._openings += 1
        self._choices[source] = ModelChoice(source, self.device, self._openings)
        self.model_chosen.emit()
        self._use_model(self._choices[source])

    def offer_model(self, source: str) -> None:
        """Add it to every tab's list."""
        if source not in self.known_models:
            self.known_models.append(source)
            self.model_changed.emit()

    def shut_down(self) -> None:
        self.worker.stop()

    def _use_model(self, choice: ModelChoice | None) -> None:
        self.model, self.outcome = choice, None
        self.model_changed.emit()
        self.outcome_changed.emit()
        if choice:
            work = partial(completing.warm_up, choice)
            loaded, refused = partial(self._model_loaded, choice), partial(self._refused, choice)
            self.worker.submit(Job(work, loaded, refused), key="model")

    def _model_loaded(self, choice: ModelChoice, _: None) -> None:
        self._last_good_model = choice
        self.offer_model(choice.source)
        self._request(fresh=True)

    def _refused(self, choice: ModelChoice, reason: str) -> None:
        self.failed.emit(reason)
        if choice == self.model:
            self._use_model(None if choice == self._last_good_model else self._last_good_model)

    def _cut_moved(self, *, fresh: bool = False) -> None:
        self.cut_changed.emit()
        if self.outcome is None:
            self.outcome_changed.emit()  # the bare cut is shown in its place
        self._request(fresh=fresh)

    def _request(self, *, fresh: bool) -> None:
        self.question_changed.emit()
        if self.shape and self.model and self.model == self._last_good_model:
            request = replace(self.request_for(self.model.source), model=self.model)
            work, done = partial(completing.complete, request), partial(self._completed, self.shape)
            self.worker.submit(Job(work, partial(done, fresh), self._not_completed))

    def _completed(self, shape: Shape, fresh: bool, outcome: Outcome) -> None:
        if shape is self.shape and outcome.request.model == self.model:
            self.outcome = outcome
            self.outcome_changed.emit()
            if fresh:
                self.fresh_cut_completed.emit()

    def _not_completed(self, reason: str) -> None:
        self.outcome = None
        self.outcome_changed.emit()
        self.failed.emit(reason)
