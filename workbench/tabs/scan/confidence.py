"""The controls for which new points to trust."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from pfnet_core.models.completion import MIN_CONFIDENCE
from workbench.state.scan.session import ScanSession
from workbench.tabs.controls import column, new_label, new_slider, row
from workbench.tabs.scan.preparing import choice_box

_STEPS = 100


class ConfidenceBox(QWidget):
    def __init__(self, session: ScanSession) -> None:
        super().__init__()
        self._session, self._value = session, new_label()
        self.slider = new_slider("New points below it are not drawn, accepted or saved", 0, _STEPS)
        self.slider.valueChanged.connect(lambda step: session.choose(min_confidence=step / _STEPS))
        colours, self.action = choice_box(session, "shows_confidence", "Confidence as colour", "V")
        column(self, row(new_label("Confidence ≥"), self.slider, self._value, spacing=8), colours)
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        answer, threshold = self._session.answer, self._session.choices.min_confidence
        if threshold is None:
            threshold = answer.min_confidence if answer else MIN_CONFIDENCE
        self.slider.setEnabled(bool(answer and answer.proposed))
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(threshold * _STEPS))
        self._value.setText(f"{threshold:.2f}")
