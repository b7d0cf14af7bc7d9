"""The 3D view of the open document, in one pane or in several."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QVariantAnimation, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.scans.filling import sample_rows
from workbench.scene import Picture, rgb
from workbench.state.drawing import Painter, Pane
from workbench.state.layers import (
    COMPLETENESS,
    FLOOR,
    INPUT,
    MISSING,
    PREDICTED_PART,
    TRUE_PART,
    TRUTH,
    WRONG_PART,
    Layer,
)
from workbench.state.look import levels_of
from workbench.state.result import Result
from workbench.state.workspace import Workspace
from workbench.tabs.overlays import Overlay, on_screen
from workbench.tabs.part_legend import PartLegend
from workbench.tabs.tools import Tools
from workbench.theme import Theme
from workbench.viewer.camera import Camera
from workbench.viewer.picking import pick
from workbench.viewer.renderer import Renderer
from workbench.viewer.viewport import Viewport

_MS_A_LEVEL, _CAPTION_LINES = 450, 3
_IN_FRAME = 3
"""Beyond this radius lie only outliers."""
_A_SIDE = 0.25
"""More new points than so many for each measured one are a whole side, and not a hole."""


class View(Viewport):
    grew = Signal()

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__(renderer)
        self._session, self._comparison = session, _ = workspace.session, workspace.comparison
        self.tools, self.legend = Tools(session, self), PartLegend(session, self)
        self.pictures, self.growth = [Picture({})], math.inf
        self._cursor: QPointF | None = None
        self._drawn: object = None
        self._growing = QVariantAnimation(self)
        self._growing.valueChanged.connect(self._grow_to)
        self._growing.finished.connect(self._grow_to)
        self.setMouseTracking(True)
        self.clicked.connect(self.tools.click)
        for signal in (session.changed, self._comparison.changed):
            signal.connect(self._rebuild)
        session.reframed.connect(self.frame_all)
        session.another_file_opened.connect(self._look_as_at_first)
        session.another_file_completed.connect(self._face_the_measured_side)
        session.grown.connect(self.grow)

    @property
    def hovered(self) -> tuple[Layer, str, int] | None:
        """The layer under the cursor, its name, and the point's row."""
        if self._cursor is None or self._session.look.shows_grids:
            return None
        pane, place = self.pane_at(self._cursor)
        hit = pick(self.scenes[pane], self.camera, (place.x(), place.y()))
        result = self._result_in(pane)
        layer = hit and (result.layers if result else self._session.layers).get(hit[0])
        return (layer, *hit) if hit and layer and layer.vectors is None else None

    @property
    def hover_text(self) -> str:
        """The value under the cursor, of the quantity that was chosen."""
        colouring = self._session.look.colouring
        if not colouring or not (hit := self.hovered):
            return ""
        layer, name, row = hit
        if layer is self._session.layers.get(MISSING) and colouring == COMPLETENESS:
            quantity = self._session.look.quantity(self._session.layers, name)
            return quantity.describe(row) if quantity else ""
        said = {name: each.describe(row) for name, each in layer.quantities.items()}
        if self._session.look.by_part and said.get(WRONG_PART):
            return f"{said[PREDICTED_PART]}, but truly {said[TRUE_PART]}"
        return said.get(colouring, "")

    def pixel_of(self, position: Position | Points) -> QPointF:
        """Within a pane, of a place in the source's coordinates."""
        return on_screen(self.camera, self._session.transform.normalise(position))

    def direction_of(self, direction: Position) -> Points:
        """In the view's world, of a direction in the source's coordinates."""
        return self._session.transform.pose.rotation @ direction

    def frame_all(self) -> None:
        session = self._session
        if session.sample:
            layers = session.result and session.result.answer, session.layers.get(TRUTH)
            more = (each.points for each in layers if isinstance(each, Layer))
            given = session.sample.points
            if FLOOR in session.layers and FLOOR not in session.look.shown(session.layers):
                given = session.layers[INPUT].points
            points = session.transform.normalise(np.concatenate([given, *more]))
            body = points[np.linalg.norm(points, axis=1) < _IN_FRAME]
            self.set_camera(self.camera.framing(body) if len(body) > 1 else self.camera)

    def look_from(self, yaw: float, pitch: float) -> None:
        """In degrees. From there already, it goes to the opposite side."""
        angles = math.radians(yaw), math.radians(pitch)
        if angles == (self.camera.yaw, self.camera.pitch):
            angles = (angles[0], -angles[1]) if pitch else (angles[0] + math.pi, 0)
        self.set_camera(replace(self.camera, yaw=angles[0], pitch=angles[1]))

    def grow(self, start: int = 0) -> None:
        """Animate the levels after the first `start`."""
        layers = self._session.layers
        end = min(self._session.look.stage_in(layers), len(levels_of(layers)))
        self._growing.stop()
        if start < end and self.isVisible():
            self._growing.setStartValue(float(start))
            self._growing.setEndValue(float(end))
            self._growing.setDuration(_MS_A_LEVEL * (end - start))
            self._growing.start()
        self._grow_to(start if start < end and self.isVisible() else math.inf)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._rebuild()

    def paint_overlay(self, painter: QPainter, area: QRectF, pane: int) -> None:
        session, picture = self._session, self.pictures[pane]
        overlay = Overlay(painter, self.camera, area, self.theme)
        if session.sample is None:
            overlay.notice(f"{session.doing or 'Opening'}…")
            return
        overlay.caption(picture.caption)
        if picture.title:
            overlay.title(picture.title, size=1.2)
        else:
            overlay.title(session.document.name, session.sample.summary, self.tools.advice)
            if not session.document.is_crop:
                overlay.axes()
        if picture.legend.stops and not self.footer:
            overlay.legend(picture.legend)
        if session.look.selected and not self._comparison.active:
            self._paint_family(overlay, *session.look.selected)
        elif not session.look.shows_grids:
            self.tools.paint(overlay)
        under = None if self._cursor is None else self.pane_at(self._cursor)
        if under and under[0] == pane and (text := self.hover_text):
            overlay.tag(under[1], text)

    def paint_footer(self, painter: QPainter, area: QRectF) -> None:
        if legend := next((each.legend for each in self.pictures if each.legend.stops), None):
            Overlay(painter, self.camera, area, self.theme).legend_in_line(legend)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._cursor = event.position()
        if not self.tools.press(event):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._cursor = None if event.buttons() else event.position()
        if not self.tools.move(event):
            super().mouseMoveEvent(event)
        if self._session.look.colouring:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.tools.release()
        super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.legend.resizeEvent()

    def showEvent(self, event: QEvent) -> None:
        self._drawn = None
        self._rebuild()

    def _look_as_at_first(self) -> None:
        self.set_camera(replace(self.camera, yaw=Camera.yaw, pitch=Camera.pitch))

    def _face_the_measured_side(self) -> None:
        """Or the new points would hide the scan. A user who has turned the view keeps it."""
        layers, result = self._session.layers, self._session.result
        new = result and result.answer
        if new and (self.camera.yaw, self.camera.pitch) == (Camera.yaw, Camera.pitch):
            measured = layers[INPUT].points
            if len(new.points) > _A_SIDE * len(measured):
                some, probes = (
                    each[sample_rows(len(each), 500)] for each in (measured, new.points)
                )
                nearest = np.linalg.norm(probes[:, None] - some, axis=2).argmin(axis=1)
                front = as_position((some[nearest] - probes).mean(axis=0))
                self.set_camera(self.camera.showing_both(self.direction_of(front)))

    def _result_in(self, pane: int) -> Result | None:
        comparison = self._comparison
        if comparison.active:
            model = comparison.panes[pane].model
            own = comparison.result_of(model or comparison.first_model)
            return own or (None if model else self._session.result)
        return self._session.result

    def _grow_to(self, growth: float = math.inf) -> None:
        self.growth = growth
        self._rebuild()
        self.grew.emit()

    def _rebuild(self) -> None:
        session, comparison = self._session, self._comparison
        panes = comparison.panes if comparison.active and session.sample else ()
        painter = Painter(
            session.look, session.transform, rgb(self.theme.ghost), self.growth, session.selection
        )
        shown = session.result, session.sample, session.answers.influence, panes, comparison.results
        state = shown, session.look, session.document.rotation, session.selection, self.growth
        self.update()
        if not self.isVisible() or (state, self.theme) == self._drawn:
            return
        self._drawn, self.pictures = (state, self.theme), []
        for number, pane in enumerate(panes):
            result, reason = self._result_in(number), comparison.results.get(pane.model, "working…")
            shown_pane = pane if result or not pane.model else Pane(level=INPUT)
            picture = painter.pane(shown_pane, result.layers if result else session.layers, result)
            if pane.model and isinstance(reason, str):
                picture = replace(picture, title=pane.title, caption=reason)
            elif pane.model and result and result.seconds:
                caption = f"{picture.caption} · {1000 * result.seconds:.0f} ms"
                picture = replace(picture, caption=caption)
            self.pictures.append(picture)
        completion = session.result.completion if session.result else None
        self.pictures = self.pictures or painter.pictures(
            session.layers, completion, session.answers.influence
        )
        self.legend.refresh(self._result_in(0) if session.sample else None, in_line=bool(panes))
        # Small panes have no room for words or legends over the shape.
        line = self.fontMetrics().height() * bool(panes)
        has_legend = self.legend.isVisible() or any(each.legend.stops for each in self.pictures)
        self.caption_height, self.footer = _CAPTION_LINES * line, 2 * line * has_legend
        self.show_scenes([picture.scene for picture in self.pictures])

    def _paint_family(self, overlay: Overlay, level: str, row: int) -> None:
        """Lines from parents to children, a ring on the chosen point, and the same in words."""
        result = self._session.result
        if not (result and result.completion and result.seed_of((level, row)) is not None):
            return
        levels, parents = result.completion.levels, result.completion.parents
        family = result.completion.family(level, row)
        ends = (
            (levels[above][parents[below][child]], levels[below][child])
            for above, below in pairwise(family)
            for child in family[below]
        )
        overlay.lines([QLineF(self.pixel_of(one), self.pixel_of(other)) for one, other in ends])
        overlay.ring(self.pixel_of(levels[level][row]))
        steps = (
            f"{name} point {rows[0]}" if len(rows) == 1 else f"{len(rows)} {name} points"
            for name, rows in family.items()
        )
        overlay.tag(self.pixel_of(levels[level][row]) + QPointF(20, 20), " → ".join(steps))
