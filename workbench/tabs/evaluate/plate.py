"""Composing the figure for a paper, on its preview."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton, QScrollArea, QSpinBox, QWidget

from pfnet_core.geometry import as_position
from workbench.figures.export import LARGEST_SIDE, Figure
from workbench.figures.plate import Drawing, most_disputed, write_plate
from workbench.processes.child import report_progress
from workbench.state import palette
from workbench.state.evaluator import Evaluator
from workbench.state.plate import MAX_ROWS, PICKS, Pick, Plate, Row
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_check, new_label, row
from workbench.tabs.dialogs import ask_where_to_save
from workbench.viewer.images import to_image
from workbench.viewer.picking import pick

_HINT = "Drag a row to turn it, Ctrl+wheel to zoom, and click a point to enlarge it in an inset."
_ZOOMS = (0.5, 4.0)


class Preview(QWidget):
    chosen = Signal()

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__()
        self.current = 0
        """The row that the controls are for."""
        self.drawing: Drawing | None = None
        self._evaluator, self._image = evaluator, QImage()
        self._strips: dict[object, Image.Image] = {}
        self._last: QPointF | None = None
        self._dragging = False

    @property
    def row(self) -> Row | None:
        rows = self._evaluator.plate.rows if self._evaluator.plate else ()
        return rows[self.current] if self.current < len(rows) else None

    def change_row(self, **fields: Any) -> None:
        if (plate := self._evaluator.plate) and self.row:
            self._evaluator.set_plate(plate.with_row(self.current, replace(self.row, **fields)))

    def redraw(self) -> None:
        """Only the rows that have changed, so that a drag is smooth."""
        if not (self.isVisible() and (plate := self._evaluator.plate)):
            return
        width = round(self.width() * self.devicePixelRatioF())
        self.drawing = drawing = Drawing(plate, width, draft=True)
        old, self._strips = self._strips, {}
        for each in plate.rows:
            cells = self._evaluator.cells_of(each)
            key = each, tuple(cells), width, plate.by_error, plate.scores
            self._strips[key] = old.get(key) or drawing.strip(each, cells)
        self._image = to_image(np.array(drawing.whole(list(self._strips.values()))))
        self._image.setDevicePixelRatio(self.devicePixelRatioF())
        self.setMinimumHeight(round(self._image.deviceIndependentSize().height()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), "white")
            painter.drawImage(0, 0, self._image)
            if (drawing := self.drawing) and self.row:
                painter.scale(*[1 / self.devicePixelRatioF()] * 2)
                top = drawing.margin + self.current * drawing.row_height
                painter.setPen(QPen(QColor(palette.INPUT), 1, Qt.PenStyle.DashLine))
                painter.drawRect(QRectF(1, top, drawing.width - 3, drawing.row_height))

    def resizeEvent(self, event: object) -> None:
        self.redraw()

    def showEvent(self, event: object) -> None:
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging, self._last = False, None
        if self._choose_at(event.position()):
            self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last is None or not (self.row and self.drawing):
            return
        move = event.position() - self._last
        self._dragging |= move.manhattanLength() >= QApplication.startDragDistance()
        if self._dragging and (cells := self._evaluator.cells_of(self.row)):
            camera = self.drawing.camera(self.row, cells).orbited(move.x(), move.y())
            self._last = event.position()
            self.change_row(yaw=camera.yaw, pitch=camera.pitch)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drawing, chosen = self.drawing, self.row
        if self._dragging or self._last is None or not (drawing and chosen):
            return
        cells, place = self._evaluator.cells_of(chosen), event.position() * self.devicePixelRatioF()
        number, x = divmod(int(place.x()) - drawing.margin, drawing.side)
        if 0 <= number < len(cells):
            y, spheres = (
                (place.y() - drawing.margin) % drawing.row_height,
                drawing.spheres(cells[number], cells),
            )
            if hit := pick({"": spheres}, drawing.camera(chosen, cells), (x, y)):
                self.change_row(inset=as_position(spheres.centres[hit[1]]))

    def wheelEvent(self, event: QWheelEvent) -> None:
        zooms = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if zooms and self._choose_at(event.position()) and self.row:
            zoom = self.row.zoom * 1.1 ** (event.angleDelta().y() / 120)
            self.change_row(zoom=float(np.clip(zoom, *_ZOOMS)))
        else:
            event.ignore()

    def _choose_at(self, place: QPointF) -> bool:
        if not (drawing := self.drawing):
            return False
        number = int((place.y() * self.devicePixelRatioF() - drawing.margin) // drawing.row_height)
        if found := 0 <= number < len(drawing.plate.rows):
            self.current = number
            self.chosen.emit()
        return found


class PlatePanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._evaluator = workspace, workspace.evaluator
        self.preview, act = Preview(self._evaluator), partial(new_action, self)
        self.picks = {each: QPushButton(each.capitalize()) for each in PICKS}
        for each, button in self.picks.items():
            about = "between the methods" if each == "largest difference" else "of the first method"
            button.setToolTip(f"Add the {each} {about} that the figure lacks")
            button.clicked.connect(lambda *_, each=each: self.add(each))
        self.label = QLineEdit(placeholderText="The row's label")
        self.label.textEdited.connect(lambda text: self.preview.change_row(label=text))
        self.inset = new_check("Inset", "Enlarge a place, at first one with a large error")
        self.inset.clicked.connect(self._toggle_inset)
        self._moves = [
            act("Move the row up", "", partial(self._move, -1), icon="arrow-up"),
            act("Move the row down", "", partial(self._move, 1), icon="arrow-down"),
            act("Remove the row", "", self._remove, icon="close"),
        ]
        self.titles: list[QLineEdit] = []
        self._title_row = row()
        self.by_error = new_check("Colour by error", "By each point's distance from the truth")
        self.scores = new_check("Scores", "Under each output, with the best in bold")
        self._transparent = new_check("Transparent", "In place of a white ground")
        for box in (self.by_error, self.scores):
            box.clicked.connect(self._take_options)
        self.pixels = QSpinBox(minimum=600, maximum=LARGEST_SIDE, singleStep=100, value=2400)
        self.pixels.setSuffix(" px wide")
        self.export = act(
            "Export the figure for a paper…", "Ctrl+Shift+F", self._write, icon="export"
        )
        self.scrolling = scrolling = QScrollArea(widgetResizable=True)
        scrolling.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        scrolling.setWidget(self.preview)
        scrolling.verticalScrollBar().rangeChanged.connect(self._show_the_row)
        self._hint = new_label(role="faint", wrap=True)
        options = self.by_error, self.scores, self._transparent
        column(
            self,
            row(*self.picks.values(), self.label, self.inset, *map(new_button, self._moves)),
            self._title_row,
            scrolling,
            self._hint,
            row(*options, None, self.pixels, new_button(self.export, "Export…"), spacing=10),
            margin=6,
        )
        self.preview.chosen.connect(self._refresh)
        self._evaluator.plate_changed.connect(self._refresh)
        self._evaluator.finished.connect(self._refresh)
        self._refresh()

    def add(self, choice: Pick | int) -> None:
        if plate := self._evaluator.plate:
            self.preview.current = len(plate.rows)
            self._evaluator.add_row(choice)
            self._refresh()

    def _change(self, **fields: Any) -> None:
        if plate := self._evaluator.plate:
            self._evaluator.set_plate(replace(plate, **fields))

    def _take_options(self) -> None:
        self._change(by_error=self.by_error.isChecked(), scores=self.scores.isChecked())

    def _toggle_inset(self, wanted: bool) -> None:
        cells = self._evaluator.cells_of(chosen) if (chosen := self.preview.row) else []
        self.preview.change_row(inset=most_disputed(cells) if wanted and cells else None)

    def _move(self, by: int) -> None:
        plate, number = self._evaluator.plate, self.preview.current
        if plate and 0 <= number + by < len(rows := list(plate.rows)):
            rows.insert(number + by, rows.pop(number))
            self.preview.current += by
            self._change(rows=tuple(rows))
            self._show_the_row()

    def _show_the_row(self) -> None:
        if drawing := self.preview.drawing:
            half = drawing.row_height / 2 / self.devicePixelRatioF()
            middle = (
                drawing.margin / self.devicePixelRatioF() + (2 * self.preview.current + 1) * half
            )
            self.scrolling.ensureVisible(0, round(middle), 0, round(half))

    def _move_column(self, number: int) -> None:
        if plate := self._evaluator.plate:
            self._evaluator.set_plate(plate.with_column_moved(number))

    def _remove(self) -> None:
        if plate := self._evaluator.plate:
            self._evaluator.set_plate(plate.with_row(self.preview.current, None))

    def _refresh(self) -> None:
        plate, preview = self._evaluator.plate, self.preview
        self.export.setEnabled(bool(plate and plate.rows))
        if not (plate and (board := self._evaluator.board)):
            return
        preview.current = max(0, min(preview.current, len(plate.rows) - 1))
        for name, button in self.picks.items():
            possible = name != "largest difference" or len(plate.methods) > 1
            button.setEnabled(possible and len(plate.rows) < MAX_ROWS)
        controls: list[QWidget | QAction] = [self.label, self.inset, *self._moves]
        for control in controls:
            control.setEnabled(bool(preview.row))
        _set_text(self.label, preview.row.label if preview.row else "")
        self.inset.setChecked(bool(preview.row and preview.row.inset))
        self.by_error.setEnabled(len(plate.titles) > len(plate.methods) + 1)
        self.by_error.setChecked(plate.by_error)
        self.scores.setChecked(plate.scores)
        self.scores.setText(f"Scores ({board.headline})")
        self._hint.setText(_HINT if plate.rows else "Add rows here, or from the list of shapes.")
        self._show_titles(plate)
        preview.redraw()

    def _show_titles(self, plate: Plate) -> None:
        while len(self.titles) > len(plate.titles):
            self.titles.pop().deleteLater()
        while len(self.titles) < len(plate.titles):
            self.titles.append(field := QLineEdit(alignment=Qt.AlignmentFlag.AlignCenter))
            field.setToolTip("The column's title")
            field.textEdited.connect(
                lambda: self._change(titles=tuple(each.text() for each in self.titles))
            )
            swap = partial(self._move_column, len(self.titles) - 2)
            field.addAction(
                new_action(field, "Swap with the next column", "", swap, icon="swap-horizontal"),
                QLineEdit.ActionPosition.TrailingPosition,
            )
            self._title_row.addWidget(field)
        for number, (field, title) in enumerate(zip(self.titles, plate.titles, strict=True)):
            _set_text(field, title)
            field.actions()[0].setVisible(0 < number < len(plate.methods))

    def _write(self) -> None:
        figure = Figure(width=self.pixels.value(), transparent=self._transparent.isChecked())
        target = ask_where_to_save(self, "Export the figure", Path("figure.png"), figure.suffixes)
        if target and (plate := self._evaluator.plate):
            device = self._workspace.session.device
            work = partial(write_plate, plate, figure, target, device, report_progress)
            self._workspace.draw_figure(target, work)


def _set_text(field: QLineEdit, text: str) -> None:
    if field.text() != text:  # or the cursor would jump while it is typed
        field.setText(text)
