"""The list from which a model is chosen."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from workbench.state.document import short_name
from workbench.tabs.controls import plain_tooltip


class ModelBox(QComboBox):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda: self.chosen.emit(self.currentData()))

    def offer(self, sources: Sequence[str], current: str) -> None:
        offered = list(filter(None, dict.fromkeys([*sources, current])))
        if offered != [self.itemData(number) for number in range(self.count())]:
            self.clear()
            for source in offered:
                self.addItem(short_name(source), source)
        self.setCurrentIndex(self.findData(current))
        self.setToolTip(plain_tooltip(current))
