"""The viewpoint map: a globe's near and far side, painted with the error from each direction."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pfnet_core.geometry import Indices, Points
from workbench.scene import rgb
from workbench.state.comparison import DIRECTIONS
from workbench.state.document import short_name
from workbench.state.palette import ERROR_STOPS, along
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.viewer.images import to_image
from workbench.viewer.viewport import Viewport

_DIAMETER, _GAP = 132, 10
_SIDES = (1, -1)
"""The near side as the camera sees it, and the far side as if through the near."""


class Globe(QWidget):
    def __init__(self, workspace: Workspace, view: Viewport) -> None:
        super().__init__()
        self._map, self._session, self._view = workspace.viewpoints, workspace.session, view
        self.setFixedSize(2 * _DIAMETER + _GAP, _DIAMETER)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Near and far side, turned as the view is. Click to look from there.")
        for signal in (self._map.changed, self._session.changed, view.camera_moved):
            signal.connect(lambda: self.update())

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, errors = self._view.theme, np.log(self._map.errors)
        colours = np.tile(rgb(theme.field), (len(DIRECTIONS), 1))
        if len(known := np.flatnonzero(np.isfinite(errors))):
            shares = (errors[known] - errors[known].min()) / (np.ptp(errors[known]) or 1)
            colours[known] = along(ERROR_STOPS, shares)
        places = np.linspace(-1, 1, _DIAMETER)
        offsets = np.stack(np.meshgrid(places, places), axis=2)
        document = self._session.document
        cut = document.sensor or next((c for c in document.cuts if not c.on_surface), None)
        place = self._session.transform.normalise(cut.position) if cut else np.ones(3)
        seen = self._view.camera.axes @ place / (np.linalg.norm(place) or 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for side, disc in zip(_SIDES, self._discs(), strict=True):
                cover = np.clip((1 - np.linalg.norm(offsets, axis=2)) * _DIAMETER / 2, 0, 1)
                pixels = np.dstack([colours[self._nearest(offsets, side)], cover])
                painter.drawImage(disc, to_image(np.rint(255 * pixels).astype(np.uint8)))
                if cut and side * seen[2] <= 0:
                    painter.setPen(QPen(QColor("white"), 2))
                    painter.drawEllipse(disc.center() + QPointF(*seen[:2]) * _DIAMETER / 2, 5, 5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for side, disc in zip(_SIDES, self._discs(), strict=True):
            offset = np.array((event.position() - disc.center()).toTuple()) * 2 / _DIAMETER
            if offset @ offset <= 1:
                wanted = self._map.document_from(DIRECTIONS[self._nearest(offset, side)])
                self._session.cut(*wanted.cuts, sensor=wanted.sensor)

    def _discs(self) -> list[QRectF]:
        return [QRectF(left, 0, _DIAMETER, _DIAMETER) for left in (0, _DIAMETER + _GAP)]

    def _nearest(self, offsets: Points, side: int) -> Indices:
        """The viewpoint under each of `offsets` (..., 2) from a disc's centre."""
        depths = -side * np.sqrt(np.clip(1 - np.square(offsets).sum(axis=-1, keepdims=True), 0, 1))
        in_view = self._view.camera.axes @ DIRECTIONS.T
        return (np.concatenate([offsets, depths], axis=-1) @ in_view).argmax(axis=-1)


class GlobePanel(QWidget):
    def __init__(self, workspace: Workspace, view: Viewport) -> None:
        super().__init__()
        self._map, self._comparison = workspace.viewpoints, workspace.comparison
        self.globe, self.caption = Globe(workspace, view), new_label(role="faint", wrap=True)
        self.sweep = new_action(
            self,
            "Map the first model's error over viewpoints",
            "Ctrl+G",
            self._toggle,
            checkable=True,
        )
        self._ends, self._scale = (new_label(role="faint"), new_label(role="faint")), new_label()
        stops = ", ".join(
            f"stop: {n / (len(ERROR_STOPS) - 1)} {stop}" for n, stop in enumerate(ERROR_STOPS)
        )
        self._scale.setStyleSheet(
            f"background: qlineargradient(x1: 0, y1: 0, x2: 1, y2: 0, {stops})"
        )
        self._scale.setFixedSize(160, 8)
        heading = row(new_label("VIEWPOINT MAP", "heading"), None, new_button(self.sweep, "Map"))
        scale = row(None, self._ends[0], self._scale, self._ends[1], None, spacing=8)
        column(self, heading, row(None, self.globe, None), scale, self.caption)
        self._map.changed.connect(self._refresh)
        self._refresh()

    def _toggle(self) -> None:
        if self._map.sweeping:
            self._map.clear()
        else:
            self._map.sweep(self._comparison.first_model)

    def _refresh(self) -> None:
        request, errors = self._map.request, [e for e in self._map.errors if np.isfinite(e)]
        self.sweep.setChecked(self._map.sweeping)
        self._scale.setVisible(bool(errors))
        for label, end in zip(self._ends, (min, max), strict=True):
            label.setText(f"{end(errors):.3g}" if errors else "")
        if request:
            self.caption.setText(
                f"Log CD of {short_name(request.model.source)} from {len(errors)} viewpoints"
            )
        else:
            self.caption.setText("Tries the first model from all around.")
