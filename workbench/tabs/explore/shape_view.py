"""The 3D view of the open shape: clicks cut or select, and handles drag."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from pfnet_core.geometry import Position, as_position
from workbench.scene import Spheres, rgb
from workbench.state.appearance import INPUT, Colouring
from workbench.state.explorer import Cut
from workbench.state.layers import build_scene, missed_by
from workbench.state.workspace import Workspace
from workbench.tabs.controls import new_action
from workbench.tabs.explore.overlays import HANDLE_RADIUS, Overlay, on_screen
from workbench.theme import DARK, Theme
from workbench.viewer.camera import Pixel
from workbench.viewer.picking import pick, point_on_globe
from workbench.viewer.viewport import Viewport

Drag = Callable[[Pixel], Cut]
"""The cut that a handle asks for when it is at a pixel."""

_SPLIT_NAMES = {"train": "training", "val": "validation", "test": "test"}


class ShapeView(Viewport):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._library, self._look = workspace.library, workspace.look
        self._explorer = workspace.explorer
        self._theme = DARK
        self._drag: Drag | None = None
        self.menu_actions = [
            new_action(self, "Frame the shape", "F", self.frame_shape),
            new_action(self, "Clear the selection", "Esc", lambda: self._look.select(None)),
        ]
        self.setMouseTracking(True)
        self.clicked.connect(self._click)
        workspace.changed.connect(self._rebuild_scene)
        self._explorer.shape_changed.connect(self.frame_shape)
        self._explorer.cut_changed.connect(self.update)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._rebuild_scene()

    def frame_shape(self) -> None:
        if self._explorer.entry:
            self.set_camera(self.camera.framing(self._explorer.cloud))

    def handle_pixel(self) -> QPointF:
        """Kept inside the view, so that the handle can always be reached."""
        pixel, inset = on_screen(self.shown_camera, self._explorer.cut.position), HANDLE_RADIUS + 2
        return QPointF(
            min(max(pixel.x(), inset), self.width() - inset),
            min(max(pixel.y(), inset), self.height() - inset),
        )

    def hole_pixel(self) -> QPointF | None:
        hole = self._shown_hole()
        return None if hole is None else on_screen(self.shown_camera, hole)

    def paint_overlay(self, painter: QPainter) -> None:
        entry, outcome, look = self._explorer.entry, self._explorer.outcome, self._look
        if entry is None:
            return
        overlay = Overlay(painter, self.shown_camera, QRectF(self.rect()), self._theme)
        sample = self._library.shows_samples
        origin = "generated, not ShapeNet" if sample else f"{_SPLIT_NAMES[entry.split]} split"
        overlay.title(entry.category, f"{entry.id} · {origin}")
        if outcome and look.selected:
            overlay.family(outcome.completion, *look.selected)
        else:
            overlay.handle(self.handle_pixel(), towards=(hole := self.hole_pixel()))
            if hole is not None:
                overlay.hole_marker(hole)
        if outcome and look.colouring is Colouring.STRAY:
            overlay.error_legend("Distance to the nearest removed point")
        elif outcome and look.colouring is Colouring.MISSED:
            overlay.error_legend(f"Distance to the nearest {missed_by(look)} point")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag = self._drag_from(event.position())
        if self._drag is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cursor = event.position()
        if self._drag:
            self._explorer.preview(self._drag((cursor.x(), cursor.y())))
        elif event.buttons():
            super().mouseMoveEvent(event)
        elif self._drag_from(cursor):
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag = None
            self._explorer.commit()
        super().mouseReleaseEvent(event)

    def _rebuild_scene(self) -> None:
        scene = build_scene(self._explorer, self._look, rgb(self._theme.ghost))
        self.show_scene(scene, self._theme.view)

    def _click(self, cursor: QPointF) -> None:
        hit = pick(self.scene, self.shown_camera, (cursor.x(), cursor.y()))
        if hit and hit[0] in self._look.levels:
            self._look.select(hit)
        elif self._look.selected:
            self._look.select(None)
        elif hit:
            layer, row = hit
            self._explorer.cut_at(as_position(self.scene[layer].centres[row]), on_surface=True)

    def _shown_hole(self) -> Position | None:
        if self._look.shows_hole_marker and (outcome := self._explorer.outcome):
            return self._explorer.cut.hole or outcome.completion.hole
        return None

    def _drag_from(self, cursor: QPointF) -> Drag | None:
        """The drag that a press here would start."""
        if self._explorer.entry is None or self._look.selected:
            return None
        camera, cut = self.shown_camera, self._explorer.cut
        if QLineF(cursor, self.handle_pixel()).length() <= HANDLE_RADIUS + 2:
            return self._slide_over_surface if cut.on_surface else self._circle_the_shape
        hole = self._shown_hole()
        if hole and QLineF(cursor, on_screen(camera, hole)).length() <= HANDLE_RADIUS - 2:
            return partial(self._move_hole, float(camera.project(hole)[1]))
        return None

    def _slide_over_surface(self, cursor: Pixel) -> Cut:
        """Off the shape, the handle waits where it last was."""
        cloud, style = self._explorer.cloud, self._look.styles[INPUT]
        # Fat spheres close the gaps, through which the handle would jump to the far side.
        whole = {INPUT: Spheres.of(cloud, 2 * style.radius, rgb(style.colour))}
        if hit := pick(whole, self.shown_camera, cursor):
            return replace(self._explorer.cut, position=as_position(cloud[hit[1]]), hole=None)
        return self._explorer.cut

    def _circle_the_shape(self, cursor: Pixel) -> Cut:
        """On its own side of a globe. From the rim, it comes back on the near side."""
        camera, cut = self.shown_camera, self._explorer.cut
        position = np.array(cut.position, dtype=float)
        radius = float(np.linalg.norm(position))
        behind = (position - camera.eye) @ position > 1e-6
        moved = point_on_globe(camera, cursor, radius, far_side=bool(behind))
        return replace(cut, position=as_position(moved), hole=None)

    def _move_hole(self, depth: float, cursor: Pixel) -> Cut:
        hole = self.shown_camera.unproject(cursor, depth)
        return replace(self._explorer.cut, hole=as_position(hole))
