"""Several models on the open document, and one model on it from all around."""

from dataclasses import replace
from functools import partial

import numpy as np
from psygnal import Signal

from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL
from workbench.processes.worker import Job
from workbench.state.document import Cut, Document
from workbench.state.drawing import MAX_PANES, MIN_PANES, Pane
from workbench.state.jobs import completing
from workbench.state.layers import INPUT, TRUTH
from workbench.state.look import levels_of
from workbench.state.result import Request, Result
from workbench.state.session import Session

_VIEWPOINTS, _AT_ONCE = 120, 3
"""A few at a time, so that a click never waits long behind the sweep."""
_HEIGHTS = 1 - (2 * np.arange(_VIEWPOINTS) + 1) / _VIEWPOINTS
_TURNS = np.arange(_VIEWPOINTS) * np.pi * (3 - 5**0.5)
_RINGS = np.sqrt(1 - _HEIGHTS**2)
DIRECTIONS = np.column_stack([_RINGS * np.cos(_TURNS), _HEIGHTS, _RINGS * np.sin(_TURNS)])


def usual_panes(document: Document) -> tuple[Pane, ...]:
    for_crops = DEFAULT_MODEL, "pfnet", "grjointnet", "mirror"
    models = for_crops if document.is_crop else (SCAN_MODEL, DEFAULT_MODEL)
    return Pane(level=INPUT), *map(Pane, models), Pane(level=TRUTH)


class Comparison:
    changed = Signal()

    def __init__(self, session: Session) -> None:
        self.active = False
        """Nothing is computed while nobody looks."""
        self.results: dict[str, Result | str] = {}
        """By model: its answer, or why it gave none."""
        self._session, self._requests = session, list[Request]()
        session.asked.connect(self._ask)

    @property
    def panes(self) -> tuple[Pane, ...]:
        return self._session.panes or usual_panes(self._session.document)

    @property
    def first_model(self) -> str:
        return next((pane.model for pane in self.panes if pane.model), self._session.model)

    def set_active(self, active: bool) -> None:
        self.active = active
        self._ask()
        self.changed.emit()

    def set_panes(self, *panes: Pane) -> None:
        if MIN_PANES <= len(panes) <= MAX_PANES:
            self._session.panes = panes
            self.set_active(self.active)

    def result_of(self, model: str) -> Result | None:
        result = self.results.get(model)
        return result if isinstance(result, Result) else None

    def levels_of(self, model: str) -> list[str]:
        return levels_of(result.layers) if (result := self.result_of(model)) else []

    def show_levels(self) -> None:
        """Those of the first model, side by side."""
        model = self.first_model
        self.set_panes(*(Pane(model, level) for level in self.levels_of(model)[-MAX_PANES:]))

    def _ask(self) -> None:
        session = self._session
        models = dict.fromkeys(pane.model for pane in self.panes if pane.model)
        requests = list(map(session.request_for, models))
        # While it is looked at, the last answers stay until the next come, for a smooth drag.
        is_other = self._requests and self._requests[0].document.basis != session.document.basis
        if is_other or not (self.active or requests == self._requests):
            self.results, self._requests = {}, []
        if self.active and session.sample and requests != self._requests:
            self._requests, done = requests, partial(self._take, session.document)
            work = partial(completing.solve_each, requests)
            session.worker.submit(
                Job(work, done, lambda why: done(dict.fromkeys(models, why))), self
            )

    def _take(self, document: Document, results: dict[str, Result | str]) -> None:
        if document.basis == self._session.document.basis:
            self.results = results
            self.changed.emit()


class ViewpointMap:
    changed = Signal()
    failed = Signal(str)

    def __init__(self, session: Session) -> None:
        self.request: Request | None = None
        self.errors: list[float] = []
        """For the first so many of `DIRECTIONS`."""
        self._session = session
        session.asked.connect(self._clear_if_outdated)

    @property
    def sweeping(self) -> bool:
        return self.request is not None and len(self.errors) < _VIEWPOINTS

    def sweep(self, model: str) -> None:
        self.clear()
        if self._session.sample:
            self.request = self._request_from(DIRECTIONS[0], model)
            self._take(self.request, [])

    def clear(self) -> None:
        self.request, self.errors = None, []
        self.changed.emit()

    def document_from(self, direction: np.ndarray) -> Document:
        """With the sensor there, or else with one crop from there."""
        session, document = self._session, self._session.document
        position = session.viewpoint(direction)
        if document.sensor:
            return replace(document, sensor=replace(document.sensor, position=position))
        share = document.cuts[-1].share if document.cuts else Cut.share
        return replace(document, cuts=(Cut(position, share=share),), hint=session.document.unmarked)

    def _request_from(self, direction: np.ndarray, model: str) -> Request:
        request = self._session.request_for(model)
        return replace(request, document=self.document_from(direction), wants_parts=False)

    def _take(self, request: Request, errors: list[float]) -> None:
        if request is not self.request:
            return
        self.errors += errors
        if self.sweeping:
            directions = DIRECTIONS[len(self.errors) :][:_AT_ONCE]
            work = partial(
                _errors, [self._request_from(d, request.model.source) for d in directions]
            )
            self._session.worker.submit(Job(work, partial(self._take, request), self._fail), self)
        self.changed.emit()

    def _fail(self, reason: str) -> None:
        self.clear()
        self.failed.emit(reason)

    def _clear_if_outdated(self) -> None:
        if (old := self.request) and old != self._request_from(DIRECTIONS[0], old.model.source):
            self.clear()


def _errors(requests: list[Request]) -> list[float]:
    """NaN from where there is no answer to score."""
    answers = (r.answer if isinstance(r, Result) else None for r in map(completing.solve, requests))
    scores = (next(iter(each.scores.values()), None) if each else None for each in answers)
    return [score.chamfer if score else np.nan for score in scores]
