"""The 3D view of the open shape: clicks cut or select, and handles drag."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from pfnet_core.geometry import Position, as_position
from workbench.scene import rgb
from workbench.state.appearance import Colouring
from workbench.state.explorer import Cut
from workbench.state.layers import build_scene, missed_by
from workbench.state.workspace import Workspace
from workbench.tabs.controls import new_action
from workbench.tabs.explore.overlays import HANDLE_RADIUS, Overlay, on_screen
from workbench.theme import DARK, Theme
from workbench.viewer.camera import Pixel
from workbench.viewer.picking import pick, pick_surface, point_on_globe
from workbench.viewer.viewport import Viewport

_WOBBLE = 3
"""Pixels that a press may slip without moving a handle."""
_SPLIT_NAMES = {"train": "training", "val": "validation", "test": "test"}


@dataclass
class Grip:
    """A handle as it was when the mouse went down."""

    cursor: QPointF
    handle: QPointF
    cut_for: Callable[[Pixel], Cut]
    """The cut that the handle asks for at a pixel."""
    moved: bool = False

    @property
    def gap(self) -> float:
        return QLineF(self.cursor, self.handle).length()


class ShapeView(Viewport):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._library, self._look = workspace.library, workspace.look
        self._explorer = workspace.explorer
        self._theme = DARK
        self._grip: Grip | None = None
        self._deselect = new_action(
            self, "Clear the selection", "Esc", lambda: self._look.select(None)
        )
        self.menu_actions = [
            new_action(self, "Frame the shape", "F", self.frame_shape),
            self._deselect,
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
        left = event.button() == Qt.MouseButton.LeftButton
        self._grip = self._grip_at(event.position()) if left else None
        if self._grip is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cursor = event.position()
        if not event.buttons():
            self._let_go()  # a dialog may have swallowed the release
            shapes = Qt.CursorShape
            self.setCursor(shapes.OpenHandCursor if self._grip_at(cursor) else shapes.ArrowCursor)
        elif self._grip is None:
            super().mouseMoveEvent(event)
        elif self._grip.moved or QLineF(cursor, self._grip.cursor).length() > _WOBBLE:
            self._grip.moved = True
            place = self._grip.handle + cursor - self._grip.cursor
            self._explorer.preview(self._grip.cut_for((place.x(), place.y())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip and not self._grip.moved:
            self._click(event.position())  # handles must not shield the points under them
        self._let_go()
        super().mouseReleaseEvent(event)

    def _let_go(self) -> None:
        if self._grip:
            self._grip = None
            self._explorer.commit()

    def _rebuild_scene(self) -> None:
        self._deselect.setEnabled(self._look.selected is not None)  # else Esc is the search's
        scene = build_scene(self._explorer, self._look, rgb(self._theme.ghost))
        self.show_scene(scene, self._theme.view)

    def _click(self, cursor: QPointF) -> None:
        camera, pixel = self.shown_camera, (cursor.x(), cursor.y())
        hit = pick(self.scene, camera, pixel)
        if hit and hit[0] in self._look.levels:
            self._look.select(hit)
        elif self._look.selected:
            self._look.select(None)
        elif spot := pick_surface(self._explorer.cloud, camera, pixel):
            self._explorer.cut_at(spot, on_surface=True)

    def _shown_hole(self) -> Position | None:
        outcome = self._explorer.outcome
        if outcome and outcome.heeds_hole and self._look.shows_hole_marker:
            return self._explorer.cut.hole or outcome.completion.hole
        return None

    def _grip_at(self, cursor: QPointF) -> Grip | None:
        """The nearest handle within reach."""
        if self._explorer.entry is None or self._look.selected:
            return None
        move_cut = (
            self._slide_over_surface if self._explorer.cut.on_surface else self._circle_the_shape
        )
        grips = [Grip(cursor, self.handle_pixel(), move_cut)]
        if hole := self._shown_hole():
            move_hole = partial(self._move_hole, float(self.shown_camera.project(hole)[1]))
            grips.append(Grip(cursor, on_screen(self.shown_camera, hole), move_hole))
        nearest = min(grips, key=lambda grip: grip.gap)
        return nearest if nearest.gap <= HANDLE_RADIUS else None

    def _slide_over_surface(self, cursor: Pixel) -> Cut:
        """Off the shape, the handle waits where it last was."""
        if spot := pick_surface(self._explorer.cloud, self.shown_camera, cursor):
            return replace(self._explorer.cut, position=spot, hole=None)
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
