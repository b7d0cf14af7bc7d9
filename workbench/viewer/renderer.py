"""The window's side of the one render process, which all its views share."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from workbench.processes.worker import Job, Worker
from workbench.viewer.rendering import Shot, render_all

Frames = list[NDArray[np.uint8]]


class Renderer(QObject):
    failed = Signal(str)
    restarted = Signal()
    """Frames that were asked for will not come: ask again."""

    def __init__(self) -> None:
        super().__init__()
        self.uses_opengl = True
        self._worker = Worker("rendering")

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def draw(self, shots: Sequence[Shot], on_done: Callable[[Frames], None], key: Hashable) -> None:
        """In place of any request that waits under `key`."""
        work = partial(render_all, shots, opengl=self.uses_opengl)
        on_failed = self._fall_back if self.uses_opengl else self.failed.emit
        self._worker.submit(Job(work, on_done, on_failed), key)

    def retry_opengl(self) -> None:
        self._restart(opengl=True)

    def shut_down(self) -> None:
        self._worker.stop()

    def _fall_back(self, reason: str) -> None:
        self.failed.emit(f"{reason} The view is now drawn without OpenGL.")
        self._restart(opengl=False)

    def _restart(self, *, opengl: bool) -> None:
        self._worker.stop()
        self.uses_opengl = opengl
        self.restarted.emit()
