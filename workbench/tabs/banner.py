"""A strip that says what went wrong, without blocking the window."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from workbench.tabs.controls import column, new_label, row


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.message = new_label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.retry_button, dismiss = QPushButton("Try again"), QPushButton("Dismiss")
        self._retry: Callable[[], None] | None = None
        self.retry_button.clicked.connect(self._try_again)
        dismiss.clicked.connect(self.hide)
        line = row(self.message, self.retry_button, dismiss, spacing=8)
        line.setStretch(0, 1)
        column(self, line, margin=8)
        self.hide()

    def say(self, message: str, retry: Callable[[], None] | None = None) -> None:
        self._retry = retry
        self.message.setText(message)
        self.retry_button.setVisible(retry is not None)
        self.show()

    def _try_again(self) -> None:
        self.hide()
        if self._retry:
            self._retry()
