"""The open shape, the cut in it, the model, and the completion that follows from them."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from pfnet_core import Crop
from pfnet_core.datasets import Shape
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.models import DEFAULT_MODEL, FEWEST_POINTS
from pfnet_core.models.loading import ready_models
from workbench.processes.worker import Job, Worker
from workbench.state import completing
from workbench.state.cut import Cut
from workbench.state.history import History
from workbench.state.outcome import Count, ModelChoice, Outcome, Request

_VIEWPOINT_DISTANCE = 1.1


class Explorer(QObject):
    shape_changed = Signal()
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
        self.known_models = ready_models()
        """The bundled ones, and every other that has loaded."""
        self.outcome: Outcome | None = None
        """Of this shape, though during a drag it may lag behind the cut."""
        self.count: Count = None
        self.device = device
        self._wants_parts = False
        self._last_good_model = ModelChoice(DEFAULT_MODEL, device)
        self._openings = 0
        self._worker = Worker("model")
        self.choose_model(model)

    @property
    def cut(self) -> Cut:
        return self.history.current

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def show_shape(self, shape: Shape) -> None:
        """Carry the cut over, so that stepping through shapes compares like with like."""
        self.shape, self.outcome = shape.drawn(), None
        cut = replace(self.cut, hole=None)
        if cut.part is not None and not self.can_remove(cut.part):
            cut = replace(cut, part=None)
        if cut.on_surface:
            (nearest,) = Crop(cut.position, 1).removed_indices(self.shape.points)
            cut = replace(cut, position=as_position(self.shape.points[nearest]))
        self.history = History(cut)
        self.shape_changed.emit()
        self.outcome_changed.emit()
        self._cut_moved(fresh=True)

    def set_cut(self, cut: Cut) -> None:
        """A one-off change, as by a click."""
        self.history.current = cut
        self.history.commit()
        self._cut_moved(fresh=True)

    def cut_at(self, position: Position, *, on_surface: bool) -> None:
        self.set_cut(Cut(position, on_surface, self.cut.count, blind=self.cut.blind))

    def can_remove(self, part: int) -> bool:
        if self.shape is None:
            return False
        return FEWEST_POINTS <= int((self.shape.parts != part).sum()) < len(self.shape.parts)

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
        position = direction / np.linalg.norm(direction) * _VIEWPOINT_DISTANCE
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
        self.model_chosen.emit()
        self._use_model(ModelChoice(source, self.device, self._openings))

    def shut_down(self) -> None:
        self._worker.stop()

    def _use_model(self, choice: ModelChoice | None) -> None:
        self.model, self.outcome = choice, None
        self.model_changed.emit()
        self.outcome_changed.emit()
        if choice:
            work = partial(completing.warm_up, choice)
            loaded, refused = partial(self._model_loaded, choice), partial(self._refused, choice)
            self._worker.submit(Job(work, loaded, refused), key="model")

    def _model_loaded(self, choice: ModelChoice, _: None) -> None:
        self._last_good_model = choice
        if choice.source not in self.known_models:
            self.known_models.append(choice.source)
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
        if self.shape and self.model and self.model == self._last_good_model:
            request = Request(self.shape, self.cut, self.model, self.count, self._wants_parts)
            work, done = partial(completing.complete, request), partial(self._completed, self.shape)
            self._worker.submit(Job(work, partial(done, fresh), self._not_completed))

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
