"""What the left button does in the view: each tool's clicks and drags, and the handles."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from psygnal import Signal
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QMouseEvent

from pfnet_core import PFNetError
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.models.completion import Candidate
from pfnet_core.scans.edits import Select
from pfnet_core.scans.posing import levelled, turned
from workbench.state.layers import INPUT, RIMS
from workbench.state.look import levels_of
from workbench.state.session import Session
from workbench.tabs.overlays import HANDLE_RADIUS, Overlay
from workbench.viewer.picking import pick_hole, pick_surface, point_on_globe

if TYPE_CHECKING:
    from workbench.tabs.view import View

_WOBBLE = 3
"""Pixels that a press may slip without being a drag."""
_DEGREES_PER_PIXEL = 0.4
_MAX_TAGS = 30


class Tool(Enum):
    """Each with its key, its icon, and what the view says of it."""

    CUT = "Shift+C", "content-cut", "Click to cut a piece away; with Shift, one more"
    MARK = "Shift+M", "crosshairs", "Click a hole to fill it alone"
    TEST = "Shift+T", "flask-outline", "Click an intact area to try a hole of the real one's size"
    CHOOSE = (
        "Shift+F",
        "cursor-default-click-outline",
        "Click an object to choose it, or beside them for all",
    )
    INSPECT = "I", "magnify", "Click a new point to see where it comes from"
    BOX = "B", "select", "Drag a box around points"
    LASSO = "Shift+B", "lasso", "Draw around points"
    TURN = "Shift+U", "rotate-orbit", "Drag to turn the object"
    LEVEL = "Shift+L", "angle-right", "Click three points, far apart, on top of a flat face"


class Handle(NamedTuple):
    pixel: QPointF
    move: Callable[[QPointF], None]


class Tools:
    changed = Signal()

    def __init__(self, session: Session, view: "View") -> None:
        self._session, self._view, self.tool = session, view, Tool.CUT
        self._stroke: list[QPointF] = []
        """The cursor's path within its pane, during a drag that is the tool's."""
        self._offset, self._held = QPointF(), list[Handle]()
        self._corners: list[Position] = []
        session.opened.connect(self.put_down)

    @property
    def advice(self) -> str:
        session = self._session
        if session.doing or (session.working and not session.result):
            return f"{session.doing or 'Completing'}…"
        if session.look.selected:
            return "Esc shows all again"
        if self.tool is Tool.MARK and isinstance(session.document.hint, tuple):
            return "Only the marked place is filled: H takes the mark away"
        return self.tool.value[2]

    @property
    def marker(self) -> Position | None:
        """Where the model is told the hole is, if that is one place."""
        document, result = self._session.document, self._session.result
        if result and not result.heeds_hint:
            return None
        if isinstance(document.hint, tuple):
            return document.hint
        told = document.hint == "auto" and len(document.cuts) == 1 and not document.sensor
        return result.completion.hole if told and result and result.completion else None

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        result = self._session.result
        estimate = result and result.completion and result.completion.estimate
        if not estimate or self.marker:
            return ()
        return estimate.candidates if estimate.unsure else estimate.candidates[:1]

    def rings(self) -> list[Handle]:
        """The cuts' and the sensor's. They stay inside the pane, where they can be reached."""
        document, camera, inset = self._session.document, self._view.camera, HANDLE_RADIUS + 2
        places: list[tuple[Position, Callable[[QPointF], None]]] = [
            (cut.position, partial(self._move_cut, number))
            for number, cut in enumerate(document.cuts)
            if cut.part is None
        ]
        places += [(document.sensor.position, self._move_sensor)] if document.sensor else []
        ends = camera.width - inset, camera.height - inset
        return [
            Handle(QPointF(*np.clip(self._view.pixel_of(place).toTuple(), inset, ends)), move)
            for place, move in places
        ]

    def take(self, tool: Tool) -> None:
        self.tool, self._corners = tool, []
        self._session.select(None)
        self.changed.emit()

    def put_down(self) -> None:
        self.take(Tool.MARK if self._session.document.file else Tool.CUT)

    def paint(self, overlay: Overlay) -> None:
        place = self._view.pixel_of
        marker = place(self.marker) if self.marker else None
        for ring in self.rings():
            overlay.handle(ring.pixel, towards=marker)
        if marker is not None:
            overlay.hole_marker(marker)
        for candidate in self.candidates:
            overlay.ring(place(candidate.position))
        for candidate in self.candidates:
            name = "hole found" if len(self.candidates) == 1 else "here?"
            overlay.tag(place(candidate.position), f"{name} {candidate.confidence:.0%}")
        session = self._session
        if (found := session.result and session.result.findings) and RIMS in session.look.shown(
            session.layers
        ):
            for number, hole in enumerate(found.holes[:_MAX_TAGS], 1):
                behind = self._view.direction_of(hole.outward) @ self._view.camera.axes[2] > 0
                overlay.tag(place(hole.centre), str(number), faint=bool(behind))
        for corner in self._corners:
            overlay.handle(place(corner), towards=None)
        if self.tool in (Tool.BOX, Tool.LASSO) and self._stroke:
            overlay.outline(self._outline())

    def press(self, event: QMouseEvent) -> bool:
        """Whether the drag that may follow is the tool's, and not the camera's."""
        if event.button() == Qt.MouseButton.LeftButton and self._session.sample:
            _, place = self._view.pane_at(event.position())
            self._offset, self._held = event.position() - place, self._handles_at(place)
            if self._held or self.tool in (Tool.BOX, Tool.LASSO, Tool.TURN):
                self._stroke = [place]
        return bool(self._stroke)

    def move(self, event: QMouseEvent) -> bool:
        view, shapes = self._view, Qt.CursorShape
        if not event.buttons():
            self.release()  # a dialog may have swallowed the release
            on_handle = self._handles_at(view.pane_at(event.position())[1])
            usual = shapes.ArrowCursor if self.tool in (Tool.CUT, Tool.MARK) else shapes.CrossCursor
            view.setCursor(shapes.OpenHandCursor if on_handle else usual)
        place = event.position() - self._offset
        if self._stroke and QLineF(place, self._stroke[-1]).length() > _WOBBLE:
            step = place - self._stroke[-1]
            self._stroke.append(place)
            if self._held:
                self._held[0].move(self._held[0].pixel + place - self._stroke[0])
            elif self.tool is Tool.TURN:
                right, down, _ = view.camera.axes
                axis, pose = step.y() * right - step.x() * down, self._session.transform.pose
                self._session.set_pose(turned(pose, axis, _DEGREES_PER_PIXEL), final=False)
            view.update()
        return bool(self._stroke)

    def release(self) -> None:
        if len(self._stroke) == 1:  # handles must not shield the points under them
            self.click(self._stroke[0] + self._offset)
        elif self._stroke and self.tool in (Tool.BOX, Tool.LASSO):
            self._session.select(self._selection())
        elif self._stroke:
            self._session.change()
        self._stroke = []

    def click(self, cursor: QPointF) -> None:
        session, view, tool = self._session, self._view, self.tool
        _, place = view.pane_at(cursor)
        if session.sample is None or session.look.shows_grids:
            return
        reach = [QLineF(place, view.pixel_of(each.position)).length() for each in self.candidates]
        if tool in (Tool.BOX, Tool.LASSO):
            session.select(None)
        elif len(reach) > 1 and min(reach) < 1.5 * HANDLE_RADIUS:
            session.change(hint=self.candidates[int(np.argmin(reach))].position)
        elif tool in (Tool.CUT, Tool.INSPECT) and (point := self._generated_point()):
            session.show(selected=point)
        elif session.look.selected:
            session.show(selected=None)
        elif tool is Tool.CHOOSE:
            self._choose(place)
        elif tool is Tool.MARK:
            self._mark(place)
        elif spot := self._on_surface(place):
            if tool is Tool.CUT:
                shifted = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
                session.cut_at(spot, on_surface=True, another=bool(shifted))
            elif tool is Tool.TEST:
                session.test_at(spot)
            elif tool is Tool.LEVEL:
                self._add_corner(spot)

    def _handles_at(self, place: QPointF) -> list[Handle]:
        """Those within reach, the nearest first."""
        look, handles = self._session.look, self.rings()
        if look.selected or look.shows_grids or self.tool not in (Tool.CUT, Tool.MARK, Tool.TEST):
            return []
        if marker := self.marker:
            depth = self._view.camera.project(self._session.transform.normalise(marker))[1]
            handles.append(Handle(self._view.pixel_of(marker), partial(self._move_marker, depth)))
        near = [each for each in handles if QLineF(place, each.pixel).length() <= HANDLE_RADIUS]
        return sorted(near, key=lambda each: QLineF(place, each.pixel).length())

    def _generated_point(self) -> tuple[str, int] | None:
        """Under the cursor. One of the result stands for the nearest of the last level."""
        hit, layers = self._view.hovered, self._session.layers
        if not (hit and hit[0].is_stage and levels_of(layers)) or len(self._view.scenes) > 1:
            return None
        (layer, name, row), levels = hit, levels_of(layers)
        if name in levels:
            return name, row
        gaps = np.linalg.norm(layers[levels[-1]].points - layer.points[row], axis=1)
        return levels[-1], int(gaps.argmin())

    def _choose(self, place: QPointF) -> None:
        session = self._session
        if (findings := session.result and session.result.findings) and findings.objects:
            points = session.transform.normalise(np.concatenate([*findings.objects.values()]))
            spot = pick_surface(points, self._view.camera, (place.x(), place.y()))
            session.choose(subject=findings.object_at(self._restored(spot)) if spot else None)

    def _mark(self, place: QPointF) -> None:
        session, transform = self._session, self._session.transform
        given = session.layers[INPUT]
        spacing = max(given.radius / transform.frame.radius, 1.5 / len(given.points) ** 0.5)
        points, cursor = transform.normalise(given.points), (place.x(), place.y())
        hole = self._restored(pick_hole(points, spacing, self._view.camera, cursor))
        session.change(hint=hole, cuts=() if session.document.file else session.document.cuts)

    def _on_surface(self, place: QPointF) -> Position | None:
        assert self._session.sample is not None
        points = self._session.transform.normalise(self._session.sample.points)
        spot = pick_surface(points, self._view.camera, (place.x(), place.y()))
        return spot and self._restored(spot)

    def _on_globe(self, position: Position, place: QPointF) -> Position:
        """On its own side of a globe. From the rim, it comes back on the near side."""
        camera, old = self._view.camera, self._session.transform.normalise(position)
        behind, radius = (old - camera.pinhole[0]) @ old > 1e-6, float(np.linalg.norm(old))
        return self._restored(
            point_on_globe(camera, (place.x(), place.y()), radius, far_side=bool(behind))
        )

    def _move_cut(self, number: int, place: QPointF) -> None:
        """Off the shape, one on the surface waits where it last was."""
        cuts = list(self._session.document.cuts)
        cut = cuts[number]
        moved = self._on_surface(place) if cut.on_surface else self._on_globe(cut.position, place)
        cuts[number] = replace(cut, position=moved or cut.position)
        self._session.change(cuts=tuple(cuts), hint=self._session.document.unmarked, final=False)

    def _move_sensor(self, place: QPointF) -> None:
        if sensor := self._session.document.sensor:
            moved = replace(sensor, position=self._on_globe(sensor.position, place))
            self._session.change(sensor=moved, final=False)

    def _move_marker(self, depth: Points, place: QPointF) -> None:
        hint = self._restored(self._view.camera.unproject((place.x(), place.y()), depth))
        self._session.change(hint=hint, final=False)

    def _add_corner(self, position: Position) -> None:
        session, transform = self._session, self._session.transform
        self._corners.append(position)
        if len(self._corners) == 3:
            corners, self._corners = np.array(self._corners), []
            try:
                session.set_pose(
                    levelled(transform.pose, corners, self._restored(self._view.camera.eye))
                )
                self.put_down()
            except PFNetError as error:
                session.failed.emit(str(error))
        self._view.update()

    def _outline(self) -> list[QPointF]:
        if self.tool is Tool.LASSO:
            return self._stroke
        box = QRectF(self._stroke[0], self._stroke[-1])
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]

    def _selection(self) -> Select:
        eye, rows = self._view.camera.pinhole
        first, second, third = map(as_position, rows @ self._session.transform.pose.rotation)
        outline = tuple((point.x(), point.y()) for point in self._outline())
        return Select(outline, self._restored(eye), (first, second, third), keep=False)

    def _restored(self, place: Points | Position) -> Position:
        return as_position(self._session.transform.restore(place))
