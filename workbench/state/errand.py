"""The one slow job that opens, edits or saves the document, which cannot be changed meanwhile."""

from collections.abc import Callable
from functools import partial
from typing import Any

from psygnal import Signal

from workbench.processes.worker import Job, Worker


class Errand:
    changed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        self.doing = ""
        """In the user's words, or empty."""
        self.saves = False
        self.afterwards: Callable[[], object] | None = None
        """Called once, when it has ended in any way and no other has begun."""
        self._work: object = None

    def start(
        self,
        doing: str,
        worker: Worker,
        work: Callable[[], Any],
        then: Callable[[Any], None],
        *,
        saves: bool = False,
    ) -> None:
        """In place of the one under way, whose outcome is dropped."""

        def end(report: Callable[[Any], None], value: Any) -> None:
            if work is self._work:
                self.doing, self.saves = "", False
                report(value)
                if self.afterwards and not self.doing:
                    waiting, self.afterwards = self.afterwards, None
                    waiting()
                self.changed.emit()

        self.doing, self.saves, self._work = doing, saves, work
        worker.submit(Job(work, partial(end, then), partial(end, self.failed.emit)), "document")
        self.changed.emit()
