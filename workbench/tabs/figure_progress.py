"""The status bar's word on a figure that is being drawn."""

from PySide6.QtWidgets import QPushButton, QWidget

from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_label, row


class FigureProgress(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._label, cancel = new_label(), QPushButton("Cancel")
        cancel.clicked.connect(workspace.cancel_figures)
        column(self, row(self._label, cancel, spacing=8))
        workspace.drawing.connect(self._show)
        self.hide()

    def _show(self, text: str) -> None:
        self._label.setText(text)
        self.setVisible(bool(text))
