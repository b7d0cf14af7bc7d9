"""The real window, on no screen, and waiting for it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from workbench.app import new_window

if TYPE_CHECKING:
    from workbench.window import MainWindow


@contextmanager
def open_window(data: str) -> Iterator["MainWindow"]:
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
    QApplication.instance() or QApplication()
    with TemporaryDirectory() as folder:
        settings = QSettings(str(Path(folder, "settings.ini")), QSettings.Format.IniFormat)
        settings.setValue("view/animate", False)
        settings.setValue("help/toured", True)
        window = new_window(settings, data, device="cpu")
        window.workspace.failed.connect(_give_up)
        window.renderer.failed.connect(_give_up)
        window.resize(1440, 900)
        window.show()
        try:
            yield window
        finally:
            window.close()


def wait_until(condition: Callable[[], object]) -> None:
    """Then paint whatever has changed."""
    heartbeat = QTimer(interval=50)
    heartbeat.start()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def _give_up(reason: str) -> None:
    print(reason, file=sys.stderr, flush=True)
    os._exit(1)  # Qt would swallow an exception, and the wait would never end
