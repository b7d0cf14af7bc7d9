"""The buttons that offer the locator's candidates when it is unsure."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from pfnet_core.geometry import Position
from pfnet_core.models.completion import MAX_CANDIDATES, Candidate, HoleEstimate
from workbench.tabs.controls import column, new_label, row


class CandidateRow(QWidget):
    def __init__(self, on_chosen: Callable[[Position], None]) -> None:
        super().__init__()
        self._candidates: tuple[Candidate, ...] = ()
        self.buttons = [QPushButton() for _ in range(MAX_CANDIDATES)]
        group = QButtonGroup(self)
        for number, button in enumerate(self.buttons):
            button.setToolTip("Put the hole marker there")
            group.addButton(button, number)
        group.idClicked.connect(lambda number: on_chosen(self._candidates[number].position))
        column(self, new_label("Unsure where the hole is. Choose:", "faint"), row(*self.buttons))
        self.hide()

    def offer(self, estimate: HoleEstimate | None) -> None:
        self._candidates = estimate.candidates if estimate and estimate.unsure else ()
        self.setVisible(bool(self._candidates))
        for number, button in enumerate(self.buttons):
            button.setVisible(offered := number < len(self._candidates))
            if offered:
                button.setText(f"{number + 1} · {self._candidates[number].confidence:.0%}")
