"""The window's side of the one render process, which all its views share."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.viewer.rendering import render_all
from workbench.viewer.shading import Shot

Frames = list[NDArray[np.uint8]]


class Renderer(QObject):
    failed = Signal(str)
    restarted = Signal()
    """Frames that were asked for will not come: ask again."""

    def __init__(self) -> None:
        super().__init__()
        self.broken = False
        self._worker = Worker("rendering", Priority.SMOOTHING)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def draw(self, shots: Sequence[Shot], on_done: Callable[[Frames], None], key: Hashable) -> None:
        """In place of any request that waits under `key`."""
        self._worker.submit(Job(partial(render_all, shots), on_done, self._give_up), key)

    def retry_opengl(self) -> None:
        self.broken = False
        self.restarted.emit()

    def shut_down(self) -> None:
        self._worker.stop()

    def _give_up(self, reason: str) -> None:
        self.broken = True
        self._worker.stop()
        self.failed.emit(f"{reason} The view is now drawn without OpenGL.")
        self.restarted.emit()
