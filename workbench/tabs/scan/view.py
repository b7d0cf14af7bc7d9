"""The scan tab's 3D view, in which the left button does what the chosen tool says."""

from dataclasses import replace
from enum import Enum
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from pfnet_core import PFNetError
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.scans.edits import Select
from pfnet_core.scans.posing import levelled, turned
from workbench.scene import rgb
from workbench.state.scan.layers import MEASURED, scan_scene, shown_confidence
from workbench.state.scan.session import ScanSession
from workbench.tabs.overlays import HANDLE_RADIUS, Overlay, on_screen
from workbench.theme import Theme
from workbench.viewer.picking import pick_surface, point_among
from workbench.viewer.renderer import Renderer
from workbench.viewer.viewport import Viewport

_DEGREES_PER_PIXEL = 0.4
_LASSO_STEP = 6
_IN_FRAME = 1.5
"""Beyond this radius lie only outliers."""


class Tool(Enum):
    """Each with what the view says of it."""

    MARK = "Click a place to fill it alone"
    TEST = "Click an intact area to cut it away and have it completed"
    BOX = "Drag a box around points"
    LASSO = "Draw around points"
    TURN = "Drag to turn the scan"
    LEVEL = "Click three points, far apart, on top of a flat face"


class ScanView(Viewport):
    tool_changed = Signal()

    def __init__(self, session: ScanSession, renderer: Renderer) -> None:
        super().__init__(renderer)
        self._session, self.tool = session, Tool.MARK
        self._stroke: list[QPointF] = []
        """The cursor's path, during a drag that belongs to the tool."""
        self._corners: list[Position] = []
        self.clicked.connect(self._click)
        session.changed.connect(self._rebuild)
        session.reframed.connect(self.frame_shape)
        self._rebuild()

    def set_tool(self, tool: Tool) -> None:
        self.tool, self._corners = tool, []
        self.setCursor(
            Qt.CursorShape.ArrowCursor if tool is Tool.MARK else Qt.CursorShape.CrossCursor
        )
        self._session.select(None)
        self.tool_changed.emit()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._rebuild()

    def frame_shape(self) -> None:
        if digest := self._session.digest:
            answer = self._session.answer
            new = [answer.completion.points] if answer else []
            shown = np.concatenate([digest.measured, digest.accepted, *new])
            points = self._session.transform.normalise(shown)
            body = points[np.linalg.norm(points, axis=1) < _IN_FRAME]
            self.set_camera(self.camera.framing(body) if len(body) > 1 else self.camera)

    def hole(self) -> Points | None:
        """Where its marker is in the view."""
        setup, answer = self._session.setup, self._session.answer
        found = answer.completion.hole if answer else None
        hole = found if setup.hole == "find" else setup.hole
        return None if setup.testing or hole is None else self._session.transform.normalise(hole)

    def paint_overlay(self, painter: QPainter, area: QRectF, pane: int) -> None:
        session, camera = self._session, self.camera
        overlay = Overlay(painter, camera, area, self.theme)
        if session.digest is None:
            overlay.notice(
                f"{session.doing}…"
                if session.doing
                else "Drop a point cloud or mesh here, or press Ctrl+O"
            )
            return
        overlay.title(Path(session.digest.file.path).name, self._hint())
        overlay.axes()
        if (hole := self.hole()) is not None:
            overlay.hole_marker(on_screen(camera, hole))
        estimate = session.answer.completion.estimate if session.answer else None
        if estimate and session.setup.hole == "find":
            placed = (
                replace(each, position=as_position(session.transform.normalise(each.position)))
                for each in estimate.candidates
            )
            overlay.candidates(replace(estimate, candidates=tuple(placed)))
        if session.answer and session.answer.trial:
            overlay.error_legend("Distance to the nearest removed point")
        elif session.answer and shown_confidence(session.choices, session.answer) is not None:
            overlay.confidence_legend(session.answer.min_confidence)
        for corner in self._corners:
            overlay.handle(on_screen(camera, session.transform.normalise(corner)), towards=None)
        if self.tool in (Tool.BOX, Tool.LASSO) and self._stroke:
            overlay.outline(self._outline())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hole, cursor = self.hole(), event.position()
        on_marker = (
            hole is not None
            and QLineF(cursor, on_screen(self.camera, hole)).length() <= HANDLE_RADIUS
        )
        drags = self.tool in (Tool.BOX, Tool.LASSO, Tool.TURN) or (
            self.tool is Tool.MARK and on_marker
        )
        if drags and event.button() == Qt.MouseButton.LeftButton and self._session.digest:
            self._stroke = [cursor]
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._stroke:
            super().mouseMoveEvent(event)
            return
        cursor, session = event.position(), self._session
        move = cursor - self._stroke[-1]
        if self.tool is Tool.LASSO and move.manhattanLength() < _LASSO_STEP:
            return
        self._stroke.append(cursor)
        if self.tool is Tool.TURN:
            right, down, _ = self.camera.axes
            axis = move.y() * right - move.x() * down
            session.set_pose(turned(session.pose, axis, _DEGREES_PER_PIXEL), final=False)
        elif self.tool is Tool.MARK and (hole := self.hole()) is not None:
            moved = self.camera.unproject(
                (cursor.x(), cursor.y()), float(self.camera.project(hole)[1])
            )
            session.change(hole=as_position(session.transform.restore(moved)), final=False)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._stroke:
            super().mouseReleaseEvent(event)
            return
        if self.tool in (Tool.BOX, Tool.LASSO):
            self._session.select(self._selection() if len(self._stroke) > 1 else None)
        else:
            self._session.change()
        self._stroke = []

    def _hint(self) -> str:
        session = self._session
        if session.doing:
            return f"{session.doing}…"
        if self.tool is not Tool.MARK:
            return self.tool.value
        if self.hole() is not None:
            marked = session.setup.hole != "find"
            return "Drag the cross, or click another place" + "; H finds what is missing" * marked
        if session.completing and not session.answer:
            return "Completing…"
        if session.remark and not session.answer:
            return "No single object: select one with B or L, then keep it with K"
        return self.tool.value

    def _outline(self) -> list[QPointF]:
        if self.tool is Tool.LASSO:
            return self._stroke
        box = QRectF(self._stroke[0], self._stroke[-1])
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]

    def _selection(self) -> Select:
        camera, transform = self.camera, self._session.transform
        first, second, third = map(
            as_position, camera.intrinsics @ camera.axes @ transform.pose.rotation
        )
        outline = tuple((point.x(), point.y()) for point in self._outline())
        return Select(
            outline, as_position(transform.restore(camera.eye)), (first, second, third), keep=False
        )

    def _click(self, cursor: QPointF) -> None:
        session, pixel = self._session, (cursor.x(), cursor.y())
        if session.digest is None or MEASURED not in self.scenes[0]:
            return
        points = session.transform.normalise(session.digest.measured)
        if self.tool is Tool.MARK:
            hole = session.transform.restore(point_among(points, self.camera, pixel))
            session.change(hole=as_position(hole), testing=False)
        elif spot := pick_surface(points, self.camera, pixel):
            position = as_position(session.transform.restore(spot))
            if self.tool is Tool.TEST:
                session.change(hole=position, testing=True)
            elif self.tool is Tool.LEVEL:
                self._add_corner(position)

    def _add_corner(self, position: Position) -> None:
        session = self._session
        self._corners.append(position)
        if len(self._corners) == 3:
            eye = session.transform.restore(self.camera.eye)
            try:
                session.set_pose(levelled(session.pose, np.array(self._corners), eye))
                self.set_tool(Tool.MARK)
            except PFNetError as error:
                self._corners = []
                session.failed.emit(str(error))
        self.update()

    def _rebuild(self) -> None:
        session, ghost = self._session, rgb(self.theme.ghost)
        if session.digest:
            shown = session.digest, session.transform, session.choices, session.answer
            self.show_scenes([scan_scene(*shown, ghost, session.guide, session.selection)])
        else:
            self.show_scenes([])
        self.update()
