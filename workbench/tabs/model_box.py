"""The list from which a model is chosen."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from workbench.tabs.controls import plain_tooltip


class ModelBox(QComboBox):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda: self.chosen.emit(self.currentData()))

    def offer(self, sources: Sequence[str], current: str) -> None:
        self.clear()
        for source in filter(None, dict.fromkeys([*sources, current])):
            self.addItem(short_name(source), source)
        self.setCurrentIndex(self.findData(current))
        self.setToolTip(plain_tooltip(current))


def short_name(source: str) -> str:
    """With its folder, since every run's file has the same name."""
    return "/".join(Path(source).parts[-2:])
