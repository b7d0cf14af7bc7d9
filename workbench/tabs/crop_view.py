"""A 3D view of the open shape in which clicks cut and handles drag, in whichever pane."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QMouseEvent

from pfnet_core.geometry import Position, as_position
from workbench.state.cut import Cut
from workbench.state.explorer import Explorer
from workbench.tabs.overlays import HANDLE_RADIUS, Overlay, on_screen
from workbench.viewer.camera import Pixel
from workbench.viewer.picking import pick_surface, point_on_globe
from workbench.viewer.renderer import Renderer
from workbench.viewer.viewport import Viewport

_WOBBLE = 3
"""Pixels that a press may slip without moving a handle."""


@dataclass
class Grip:
    """A handle as it was when the mouse went down."""

    cursor: QPointF
    handle: QPointF
    cut_for: Callable[[Pixel], Cut]
    """The cut that the handle asks for at a pixel."""
    moved: bool = False


class CropView(Viewport):
    margin = 1.1

    def __init__(self, explorer: Explorer, renderer: Renderer) -> None:
        super().__init__(renderer)
        self._explorer = explorer
        self._grip: Grip | None = None
        self.setMouseTracking(True)
        self.clicked.connect(self.click)
        explorer.needs_framing.connect(self.frame_shape)
        explorer.cut_changed.connect(self.update)

    @property
    def shows_handles(self) -> bool:
        return self._explorer.shape is not None

    def frame_shape(self) -> None:
        if shape := self._explorer.shape:
            self.set_camera(self.camera.framing(shape.points, self.margin))

    def handle_pixel(self) -> QPointF:
        """Kept inside the pane, so that the handle can always be reached."""
        camera, inset = self.camera, HANDLE_RADIUS + 2
        pixel = on_screen(camera, self._explorer.cut.position)
        return QPointF(
            min(max(pixel.x(), inset), camera.width - inset),
            min(max(pixel.y(), inset), camera.height - inset),
        )

    def hole_pixel(self) -> QPointF | None:
        hole = self._marked_hole()
        return None if hole is None else on_screen(self.camera, hole)

    def paint_handles(self, overlay: Overlay) -> None:
        hole, outcome = self.hole_pixel(), self._explorer.outcome
        if self._explorer.cut.part is None:
            overlay.handle(self.handle_pixel(), towards=hole)
        if hole is not None:
            overlay.hole_marker(hole)
        elif outcome and outcome.completion.estimate:
            overlay.candidates(outcome.completion.estimate)

    def click(self, cursor: QPointF) -> None:
        _, place = self.pane_at(cursor)
        shape, pixel = self._explorer.shape, (place.x(), place.y())
        if shape and (spot := pick_surface(shape.points, self.camera, pixel)):
            self._explorer.cut_at(spot, on_surface=True)

    def hover(self, cursor: QPointF) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.OpenHandCursor if self._grip_at(cursor) else shapes.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        self._grip = self._grip_at(event.position()) if left else None
        if self._grip is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cursor = event.position()
        if not event.buttons():
            self._let_go()  # a dialog may have swallowed the release
            self.hover(cursor)
        elif self._grip is None:
            super().mouseMoveEvent(event)
        elif self._grip.moved or QLineF(cursor, self._grip.cursor).length() > _WOBBLE:
            self._grip.moved = True
            place = self._grip.handle + cursor - self._grip.cursor
            self._explorer.preview(self._grip.cut_for((place.x(), place.y())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip and not self._grip.moved:
            self.click(event.position())  # handles must not shield the points under them
        self._let_go()
        super().mouseReleaseEvent(event)

    def _let_go(self) -> None:
        if self._grip:
            self._grip = None
            self._explorer.commit()

    def _marked_hole(self) -> Position | None:
        cut, outcome = self._explorer.cut, self._explorer.outcome
        if outcome and outcome.heeds_hole and not cut.blind:
            return cut.hole or outcome.completion.hole
        return None

    def _grip_at(self, cursor: QPointF) -> Grip | None:
        """The nearest handle within reach."""
        if not self.shows_handles:
            return None
        cut, grips = self._explorer.cut, []
        if cut.part is None:
            move_cut = self._slide_over_surface if cut.on_surface else self._circle_the_shape
            grips.append(Grip(cursor, self.handle_pixel(), move_cut))
        if hole := self._marked_hole():
            move_hole = partial(self._move_hole, float(self.camera.project(hole)[1]))
            grips.append(Grip(cursor, on_screen(self.camera, hole), move_hole))

        def gap(grip: Grip) -> float:
            return QLineF(self.pane_at(cursor)[1], grip.handle).length()

        return min((grip for grip in grips if gap(grip) <= HANDLE_RADIUS), key=gap, default=None)

    def _slide_over_surface(self, cursor: Pixel) -> Cut:
        """Off the shape, the handle waits where it last was."""
        shape = self._explorer.shape
        if shape and (spot := pick_surface(shape.points, self.camera, cursor)):
            return replace(self._explorer.cut, position=spot, hole=None)
        return self._explorer.cut

    def _circle_the_shape(self, cursor: Pixel) -> Cut:
        """On its own side of a globe. From the rim, it comes back on the near side."""
        camera, cut = self.camera, self._explorer.cut
        position = np.array(cut.position, dtype=float)
        radius = float(np.linalg.norm(position))
        behind = (position - camera.eye) @ position > 1e-6
        moved = point_on_globe(camera, cursor, radius, far_side=bool(behind))
        return replace(cut, position=as_position(moved), hole=None)

    def _move_hole(self, depth: float, cursor: Pixel) -> Cut:
        hole = self.camera.unproject(cursor, depth)
        return replace(self._explorer.cut, hole=as_position(hole))
