"""The widget that shows rendered frames, and moves the camera with the mouse."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from workbench.processes.worker import Job, Worker
from workbench.scene import Scene, Spheres, rgb
from workbench.viewer.camera import Camera
from workbench.viewer.images import to_image
from workbench.viewer.rendering import Shot, render, render_without_opengl

_REST_MS = 160
"""After this long without a change, the draft is replaced by a well-drawn frame."""
_ZOOM_PER_NOTCH = 1.15


class Viewport(QWidget):
    clicked = Signal(QPointF)
    """A left click that was not the start of a drag."""
    renderer_failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene = {}
        self.camera = Camera()
        self.shown_camera = self.camera
        """The camera of the frame on screen, which overlays and picking must agree with."""
        self._background = "#000000"
        self._frame = QImage()
        self._render = render
        self._worker = Worker("rendering")
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(lambda: self._request_frame(draft=False))
        self._pressed_at: QPointF | None = None
        self._dragged_to: QPointF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(360, 300)

    @property
    def at_rest(self) -> bool:
        """Whether the frame on screen is final."""
        return not (self._frame.isNull() or self._worker.busy or self._rest.isActive())

    def show_scene(self, scene: Scene, background: str) -> None:
        self.scene, self._background = scene, background
        self._redraw()

    def set_camera(self, camera: Camera) -> None:
        self.camera = camera
        self._redraw()

    def retry_open3d(self) -> None:
        self._worker.stop()
        self._render = render
        self._redraw()

    def shut_down(self) -> None:
        self._rest.stop()
        self._worker.stop()

    def paint_overlay(self, painter: QPainter) -> None:
        """For subclasses: whatever lies over the frame."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillRect(self.rect(), self._background)
            if self._frame.isNull():
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Starting the 3D view…")
            else:
                painter.drawImage(self.rect(), self._frame)
                self.paint_overlay(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_camera(self.camera.resized(self.width(), self.height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, self._dragged_to = event.position(), None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            return
        origin = self._pressed_at if self._dragged_to is None else self._dragged_to
        move = event.position() - origin
        if self._dragged_to is None and move.manhattanLength() < QApplication.startDragDistance():
            return
        self._dragged_to = event.position()
        orbiting = event.buttons() == Qt.MouseButton.LeftButton
        gesture = self.camera.orbited if orbiting else self.camera.panned
        self.set_camera(gesture(move.x(), move.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stayed = self._pressed_at is not None and self._dragged_to is None
        self._pressed_at = None
        if stayed and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_camera(self.camera.zoomed(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120)))

    def _redraw(self) -> None:
        if self.isVisible():
            self._request_frame(draft=True)
        self._rest.start()

    def _request_frame(self, *, draft: bool) -> None:
        camera, density = self.camera, self.devicePixelRatioF()
        shot = Shot(
            Spheres.joined(list(self.scene.values())),
            camera.resized(camera.width * density, camera.height * density),
            rgb(self._background),
            draft,
        )
        on_failed = self._fall_back if self._render is render else self.renderer_failed.emit
        self._worker.submit(
            Job(partial(self._render, shot), partial(self._show, camera), on_failed)
        )

    def _show(self, camera: Camera, pixels: NDArray[np.uint8]) -> None:
        self._frame, self.shown_camera = to_image(pixels), camera
        self.update()

    def _fall_back(self, reason: str) -> None:
        self._worker.stop()
        self._render = render_without_opengl
        self.renderer_failed.emit(f"{reason} The view is now drawn without OpenGL.")
        self._redraw()
