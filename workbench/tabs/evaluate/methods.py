"""Ticking the models and the folders of results to score."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from workbench.state.document import short_name
from workbench.tabs.controls import plain_tooltip

_SOURCE = Qt.ItemDataRole.UserRole
_ROOM = QSize(44, 8)
"""For the tick and the padding, which the style leaves out of an item's size."""


class MethodList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.ticked: list[str] = []
        """In the order in which they were ticked, which is the table's."""
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setFixedHeight(2 * self.fontMetrics().height() + 22)
        self.itemChanged.connect(self._take)

    def offer(self, sources: Sequence[str], ticked: Sequence[str]) -> None:
        self.clear()
        self.ticked = list(ticked)
        for source in dict.fromkeys([*sources, *ticked]):
            item = QListWidgetItem(short_name(source))
            item.setData(_SOURCE, source)
            item.setToolTip(plain_tooltip(source))
            item.setCheckState(
                Qt.CheckState.Checked if source in ticked else Qt.CheckState.Unchecked
            )
            letters = self.fontMetrics().size(0, item.text())
            item.setSizeHint(letters + _ROOM)
            self.addItem(item)

    def _take(self, item: QListWidgetItem) -> None:
        self.ticked = [source for source in self.ticked if source != item.data(_SOURCE)]
        if item.checkState() == Qt.CheckState.Checked:
            self.ticked.append(item.data(_SOURCE))
