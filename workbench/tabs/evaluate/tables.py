"""A read-only table whose rows sort by their values, not by their text."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QTableView

Cell = str | float | None

_VALUE, _PLACE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class TableView(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.rows = QStandardItemModel(self, sortRole=_VALUE)
        self.setModel(self.rows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setResizeContentsPrecision(20)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        self.rows.clear()
        self.rows.setHorizontalHeaderLabels(headings)
        for place, cells in enumerate(rows):
            first, *others = map(_item, cells)
            first.setData(place, _PLACE)
            for item in others:
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self.rows.appendRow([first, *others])
        self.resizeColumnsToContents()

    def place_of(self, line: int) -> int:
        """Of a line on screen, among the rows that it was filled with."""
        return int(self.rows.item(line).data(_PLACE))


def _item(cell: Cell) -> QStandardItem:
    item = QStandardItem(f"{cell:.3f}" if isinstance(cell, float) else str(cell or ""))
    item.setData(
        cell if isinstance(cell, str) else float(-math.inf if cell is None else cell), _VALUE
    )
    return item
