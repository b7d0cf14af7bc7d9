"""The widget that shows scenes in equal panes, and moves their one camera.

It answers each change with drafts of its own, and at rest has Open3D draw them well.
"""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from workbench.scene import Scene, Spheres, rgb
from workbench.theme import DARK, Theme
from workbench.viewer.camera import Camera, best_columns
from workbench.viewer.images import to_image
from workbench.viewer.renderer import Frames, Renderer
from workbench.viewer.shading import Shot
from workbench.viewer.splats import draw_draft

_REST_MS = 160
"""After this long without a change, the draft is replaced by a well-drawn frame."""
_PATIENCE_AT_REST = 8
_ZOOM_PER_NOTCH = 1.15


class Viewport(QWidget):
    clicked = Signal(QPointF)
    """A left click that was not the start of a drag."""
    camera_moved = Signal()

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self.renderer = renderer
        self.scenes: list[Scene] = [{}]
        """One for each pane."""
        self.caption_height = self.footer = 0
        """Of the strips that stay clear: at the foot of each pane, and below them all."""
        self.theme = DARK
        self.camera = Camera()
        """Of one pane."""
        self._frames: list[QImage] = []
        """Of the present scenes and camera, or none yet."""
        self._changes = 0
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._ask_for_frames)
        self._pressed_at: QPointF | None = None
        self._dragged_to: QPointF | None = None
        renderer.restarted.connect(self._redraw)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(360, 240)

    @property
    def at_rest(self) -> bool:
        """Whether the frames on screen are final."""
        return bool(self._frames) and not (self.renderer.busy or self._rest.isActive())

    def show_scenes(self, scenes: Sequence[Scene]) -> None:
        self.scenes = list(scenes) or [{}]
        self.set_camera(self.camera)

    def set_camera(self, camera: Camera) -> None:
        pane = self.panes()[0]
        self.camera = camera.resized(pane.width(), pane.height() - self.caption_height)
        self.camera_moved.emit()
        self._redraw()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._redraw()

    def panes(self) -> list[QRectF]:
        count, room = len(self.scenes), self.height() - self.footer
        columns = best_columns(count, self.width(), room)
        width, height = self.width() / columns, room / math.ceil(count / columns)
        places = (divmod(number, columns) for number in range(count))
        return [QRectF(column * width, line * height, width, height) for line, column in places]

    def pane_at(self, cursor: QPointF) -> tuple[int, QPointF]:
        """The number of the pane under the cursor, and the cursor's place within it."""
        panes = self.panes()
        number = next((n for n, pane in enumerate(panes) if pane.contains(cursor)), 0)
        return number, cursor - panes[number].topLeft()

    def paint_overlay(self, painter: QPainter, area: QRectF, pane: int) -> None:
        """For subclasses: whatever lies over a pane's frame, in that pane's pixels."""

    def paint_footer(self, painter: QPainter, area: QRectF) -> None:
        """For subclasses that set `footer`."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillRect(self.rect(), self.theme.view)
            self._frames = self._frames or [
                to_image(draw_draft(shot)) for shot in self._shots(density=1)
            ]
            panes = self.panes()
            for number, (frame, pane) in enumerate(zip(self._frames, panes, strict=True)):
                painter.save()
                painter.setClipRect(pane)
                painter.drawImage(pane.adjusted(0, 0, 0, -self.caption_height), frame)
                if len(panes) > 1:
                    painter.setPen(self.theme.border)
                    painter.drawRect(pane.adjusted(-0.5, -0.5, -0.5, -0.5))
                painter.translate(pane.topLeft())
                self.paint_overlay(painter, pane.translated(-pane.topLeft()), number)
                painter.restore()
            if self.footer:
                self.paint_footer(painter, QRectF(0, panes[-1].bottom(), self.width(), self.footer))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_camera(self.camera)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._rest.stop()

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
        self._frames, self._changes = [], self._changes + 1
        if self.isVisible():
            self.update()
            self._rest.start()

    def _shots(self, density: float, *, meshes: bool = False) -> list[Shot]:
        camera = self.camera.resized(self.camera.width * density, self.camera.height * density)
        shots = []
        for scene in self.scenes:
            surfaces = [each for each in scene.values() if meshes and each.triangles is not None]
            spheres = Spheres.joined([each for each in scene.values() if each not in surfaces])
            shots.append(Shot(spheres, camera, rgb(self.theme.view), surfaces))
        return shots

    def _ask_for_frames(self) -> None:
        shots = self._shots(self.devicePixelRatioF(), meshes=not self.renderer.broken)
        if self.renderer.broken:
            self._show(self._changes, [draw_draft(shot, _PATIENCE_AT_REST) for shot in shots])
        elif any(self.scenes):
            self.renderer.draw(shots, partial(self._show, self._changes), key=self)

    def _show(self, changes: int, frames: Frames) -> None:
        if changes == self._changes:
            self._frames = list(map(to_image, frames))
            self.update()
