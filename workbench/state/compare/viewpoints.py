"""One model's error on the open shape, from viewpoints all around it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from pfnet_core.geometry import as_position
from workbench.processes.worker import Job
from workbench.state.compare import jobs
from workbench.state.explorer import VIEWPOINT_DISTANCE, Explorer
from workbench.state.outcome import Request

_COUNT, _AT_ONCE = 120, 3
"""A few at a time, so that a click never waits long behind the sweep."""
_HEIGHTS = 1 - (2 * np.arange(_COUNT) + 1) / _COUNT
_TURNS = np.arange(_COUNT) * np.pi * (3 - 5**0.5)
_RINGS = np.sqrt(1 - _HEIGHTS**2)
DIRECTIONS = np.column_stack([_RINGS * np.cos(_TURNS), _HEIGHTS, _RINGS * np.sin(_TURNS)])


class ViewpointMap(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self.request: Request | None = None
        self.errors: list[float] = []
        """For the first so many of `DIRECTIONS`."""
        self._explorer = explorer
        explorer.question_changed.connect(self._clear_if_outdated)

    @property
    def sweeping(self) -> bool:
        return self.request is not None and len(self.errors) < _COUNT

    def sweep(self, model: str) -> None:
        self.clear()
        if self._explorer.shape:
            self.request = self._explorer.request_for(model)
            self._take(self.request, [])

    def clear(self) -> None:
        self.request, self.errors = None, []
        self.changed.emit()

    def _take(self, request: Request, errors: list[float]) -> None:
        if request is not self.request:
            return
        self.errors += errors
        if self.sweeping:
            directions = DIRECTIONS[len(self.errors) :][:_AT_ONCE]
            viewpoints = [as_position(VIEWPOINT_DISTANCE * each) for each in directions]
            work = partial(jobs.errors_from, request, viewpoints)
            self._explorer.worker.submit(Job(work, partial(self._take, request), self._fail), self)
        self.changed.emit()

    def _fail(self, reason: str) -> None:
        self.clear()
        self.failed.emit(reason)

    def _clear_if_outdated(self) -> None:
        if old := self.request:
            shape, cut, count = self._explorer.shape, self._explorer.cut, self._explorer.count
            if (shape, cut.count, cut.blind, count) != (
                old.shape,
                old.cut.count,
                old.cut.blind,
                old.count,
            ):
                self.clear()
