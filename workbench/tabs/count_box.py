"""The control for how many points a completion has."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from pfnet_core.models.completion import USUAL_COUNT
from workbench.state.outcome import Count
from workbench.tabs.controls import column, new_label, row


class CountBox(QWidget):
    changed = Signal(object)
    """With the new `count`."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self.number = QSpinBox(minimum=16, maximum=most, singleStep=128, value=USUAL_COUNT)
        self.number.setToolTip("How many points to generate")
        self.number.setKeyboardTracking(False)
        self.match = QCheckBox("Match density")
        self.match.setToolTip("Generate as many points as give the input's density")
        self.number.valueChanged.connect(self._announce)
        self.match.toggled.connect(self._announce)
        column(self, row(new_label("Points"), self.number, None, self.match, spacing=8))

    @property
    def count(self) -> Count:
        if self.match.isChecked():
            return "match"
        return None if self.number.value() == USUAL_COUNT else self.number.value()

    def set_count(self, count: Count) -> None:
        if count != self.count:
            with QSignalBlocker(self):
                self.match.setChecked(count == "match")
                if count != "match":
                    self.number.setValue(count or USUAL_COUNT)

    def _announce(self) -> None:
        self.number.setEnabled(not self.match.isChecked())
        self.changed.emit(self.count)
