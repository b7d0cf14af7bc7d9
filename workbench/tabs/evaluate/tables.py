"""A read-only table whose rows sort by their values, not by their text.

It makes no item for a cell, since ShapeNet-55 has a quarter of a million rows.
"""

import math
from collections.abc import Sequence, Set
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QTableView

Index = QModelIndex | QPersistentModelIndex
Cell = str | float | None

_ROOT = QModelIndex()


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.rows: Sequence[Sequence[Cell]] = ()
        self.bold: Set[tuple[int, int]] = frozenset()
        self.order: list[int] = []
        """For each line on screen, its place in `rows`."""

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        self.beginResetModel()
        self.headings, self.rows, self.order = headings, rows, list(range(len(rows)))
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return self.headings[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        place = self.order[index.row()]
        cell = self.rows[place][index.column()]
        if role == Qt.ItemDataRole.TextAlignmentRole and index.column():
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Qt.ItemDataRole.FontRole and (place, index.column()) in self.bold:
            (font := QFont()).setBold(True)
            return font
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{cell:.3f}" if isinstance(cell, float) else cell
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.headings):
            keys: list[Any] = [
                -math.inf if row[column] is None else row[column] for row in self.rows
            ]
            self.beginResetModel()
            self.order.sort(key=keys.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder)
            self.endResetModel()


class TableView(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.rows = Rows()
        self.setModel(self.rows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setResizeContentsPrecision(20)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        self.rows.fill(headings, rows)
        self.resizeColumnsToContents()

    def place_of(self, line: int) -> int:
        """Of a line on screen, among the rows that it was filled with."""
        return self.rows.order[line]
