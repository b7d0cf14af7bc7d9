"""The open shape, the cut in it, the model, and the completion that follows from them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from pfnet_core import Crop
from pfnet_core.datasets import CLOUD_SIZE, Entry, Shape
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.storage.assets import bundled_weights
from workbench.processes.worker import Job, Worker
from workbench.state import jobs
from workbench.state.history import History
from workbench.state.jobs import ModelChoice, Outcome, Request

_VIEWPOINT_DISTANCE = 1.1


@dataclass(frozen=True)
class Cut:
    position: Position = (1, 0, 0)
    on_surface: bool = False
    """Whether `position` is a point of the shape, not a viewpoint."""
    percent: int = 25
    hole: Position | None = None
    """Where the user has put the hole marker. None leaves it at the removed points' centroid."""

    @property
    def crop(self) -> Crop:
        return Crop(self.position, round(CLOUD_SIZE * self.percent / 100))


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
        self.entry: Entry | None = None
        self.cloud: Points = np.empty((0, 3))
        self.history = History(Cut())
        self.model: ModelChoice | None = None
        self.known_models = list(bundled_weights())
        """The bundled ones, and every other that has loaded."""
        self.outcome: Outcome | None = None
        """Of this shape, though during a drag it may lag behind the cut."""
        self._device = device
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
        self.entry, self.cloud, self.outcome = shape.entry, shape.draw(), None
        cut = replace(self.cut, hole=None)
        if cut.on_surface:
            (nearest,) = Crop(cut.position, 1).removed_indices(self.cloud)
            cut = replace(cut, position=as_position(self.cloud[nearest]))
        self.history = History(cut)
        self.shape_changed.emit()
        self.outcome_changed.emit()
        self._cut_moved(fresh=True)

    def cut_at(self, position: Position, *, on_surface: bool) -> None:
        """A one-off cut, as by a click."""
        self.history.current = Cut(position, on_surface, self.cut.percent)
        self.history.commit()
        self._cut_moved(fresh=True)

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
        self._use_model(ModelChoice(source, self._device, self._openings))

    def shut_down(self) -> None:
        self._worker.stop()

    def _use_model(self, choice: ModelChoice | None) -> None:
        self.model, self.outcome = choice, None
        self.model_changed.emit()
        self.outcome_changed.emit()
        if choice:
            work = partial(jobs.warm_up, choice)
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
        if self.entry and self.model == self._last_good_model:
            request = Request(self.cloud, self.cut.crop, self.cut.hole, self._last_good_model)
            done = partial(self._completed, self.entry, fresh)
            self._worker.submit(Job(partial(jobs.complete, request), done, self._not_completed))

    def _completed(self, entry: Entry, fresh: bool, outcome: Outcome) -> None:
        if entry is self.entry and outcome.request.model == self.model:
            self.outcome = outcome
            self.outcome_changed.emit()
            if fresh:
                self.fresh_cut_completed.emit()

    def _not_completed(self, reason: str) -> None:
        self.outcome = None
        self.outcome_changed.emit()
        self.failed.emit(reason)
