"""What the model's process says to the latest request."""

from collections.abc import Callable
from functools import partial

from psygnal import Signal

from workbench.processes.worker import Job, Worker
from workbench.state.jobs import completing
from workbench.state.layers import Layer
from workbench.state.result import Request, Result


class Answers:
    changed = Signal()
    coming = Signal(Result)
    """It is about to replace `result`."""
    refused = Signal(str)
    """With a model whose weights cannot be used."""
    failed = Signal(str)

    def __init__(self, worker: Worker) -> None:
        self.result: Result | None = None
        """During a drag it may lag behind the latest request."""
        self.influence: Layer | None = None
        """What decided the selected point."""
        self.working = False
        """Whether `result` is out of date."""
        self.afterwards: list[Callable[[], object]] = []
        """To be called once it is up to date, unless the request fails."""
        self._worker = worker
        self._latest: Request | None = None
        self._selected: tuple[str, int] | None = None

    def clear(self) -> None:
        """For other points."""
        self.result = self.influence = self._latest = None
        self.afterwards = []

    def ask(self, request: Request, *, again: bool = False) -> None:
        if again or request != self._latest:
            self._latest, self.working = request, True
            done, failed = partial(self._take, request), partial(self._fail, request)
            self._worker.submit(Job(partial(completing.solve, request), done, failed))

    def inspect(self, point: tuple[str, int] | None) -> None:
        result, self._selected, self.influence = self.result, point, None

        def take(influence: Layer | None) -> None:
            if (point, result) == (self._selected, self.result):
                self.influence = influence
                self.changed.emit()

        if result and (seed := result.seed_of(point)) is not None:
            work = partial(completing.influence, result.request, seed)
            self._worker.submit(Job(work, take, self.failed.emit), "influence")

    def _take(self, request: Request, result: Result | str) -> None:
        latest = self._latest
        if not latest or request.model != latest.model:
            return
        if isinstance(result, str):
            self._fail(latest, result)
            self.refused.emit(request.model.source)
        elif request.document.basis == latest.document.basis:
            self.coming.emit(result)
            self.result = result
            if request is latest:
                waiting, self.working, self.afterwards = self.afterwards, False, []
                self.inspect(self._selected)
                for each in waiting:
                    each()
            self.changed.emit()

    def _fail(self, request: Request, reason: str) -> None:
        if request is self._latest and self.working:
            self.result, self.influence, self.working, self.afterwards = None, None, False, []
            self.failed.emit(reason)
            self.changed.emit()
