"""Uses the real window as a person does: X input in, screen pixels out."""

import subprocess

import numpy as np
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QScrollArea

from workbench.app import new_window
from workbench.scene import rgb

PATIENCE_MS = 90_000


class Driver:
    def __init__(self, qtbot, settings, path=None, model=None, *, opengl):
        self._qtbot = qtbot
        self.window = new_window(settings, path and str(path), model, "cpu")
        self.window.renderer.broken = not opengl
        self.workspace = self.window.workspace
        self.library, self.session = self.workspace.library, self.workspace.session
        with qtbot.waitExposed(self.window):
            self.window.show()
        self._xdotool("windowfocus", self.window.winId())
        self.settle()

    @property
    def tab(self):
        return self.window.current_tab

    @property
    def view(self):
        return self.tab.view

    def wait_until(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Until the picture on screen is the final one for the input so far."""
        self._qtbot.wait(30)
        self.wait_until(
            lambda: not self.is_busy(self.workspace) and self.view.at_rest and self.growth == np.inf
        )
        self._qtbot.wait(15)

    @property
    def growth(self):
        return self.window.explore.view.growth

    @staticmethod
    def is_busy(workspace):
        library = workspace.library
        workers = (
            library._opener,
            workspace.session.worker,
            workspace.chores,
            workspace.evaluator._worker,
        )
        return (
            workspace.session.doing
            or any(each.busy for each in workers)
            or (library.reader.busy and not workspace.session.sample)
        )

    def press(self, *keys):
        self._xdotool("key", *keys)
        self.settle()

    def type(self, text):
        self._xdotool("type", text)
        self.settle()

    def click(self, widget, at=None, button=1):
        for area in self.window.findChildren(QScrollArea):
            if area.isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        self._move(widget, widget.rect().center() if at is None else at)
        self._xdotool("click", button)
        self.settle()

    def hover(self, point):
        self._move(self.view, point)
        self.settle()

    def drag(self, *path, button=1, on_the_way=lambda: None):
        self._move(self.view, path[0])
        self._xdotool("mousedown", button)
        for point in path[1:]:
            self._move(self.view, point)
            self.settle()
            on_the_way()
        self._xdotool("mouseup", button)
        self.settle()

    def pixel_of(self, point):
        return self.view.pixel_of(point)

    def screen(self):
        """(height, width, 3): the 3D view as the X server shows it."""
        corner, size = self.view.mapToGlobal(QPoint()), self.view.size()
        grab = self.window.screen().grabWindow(0, *corner.toTuple(), *size.toTuple())
        image = grab.toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        return np.reshape(image.constBits(), (image.height(), image.width(), 4))[..., :3] / 255

    def pixels_in(self, colour):
        """(N, 2) x and y of the view's pixels that are `colour`, under any shading."""
        screen, wanted = self.screen().astype(np.float32), rgb(colour).astype(np.float32)
        light = screen @ wanted / (wanted @ wanted)
        close = np.linalg.norm(screen - light[..., None] * wanted, axis=2) < 0.03
        return np.argwhere(close & (light > 0.7) & (light < 1.05))[:, ::-1]

    def _move(self, widget, point):
        self._xdotool("mousemove", *widget.mapToGlobal(QPointF(point).toPoint()).toTuple())

    def _xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], check=True, timeout=60)
