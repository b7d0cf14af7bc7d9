"""Getting and opening ShapeNet-Part."""

from PySide6.QtWidgets import QFileDialog, QFrame, QProgressBar, QPushButton

from pfnet_core.datasets import SAMPLES
from workbench.state.library import Library
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.tabs.help import Manual

_ABOUT_SAMPLES = "These are generated samples. For real shapes, open ShapeNet-Part:"


class DataCard(QFrame):
    """Shown beside the samples, and during a conversion."""

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self.setProperty("role", "card")
        folder = new_action(self, "Open a data set's folder…", "Ctrl+D", self._open_folder)
        archive = new_action(self, "Open ShapeNet-Part zip…", "Ctrl+Shift+D", self._open_zip)
        samples = new_action(
            self, "Open the sample shapes", "Ctrl+Shift+P", lambda: library.open(SAMPLES)
        )
        self.menu_actions = [folder, archive, samples]
        explain = new_action(
            self, "How to get ShapeNet-Part", "", lambda: Manual(self, "data").show()
        )

        self._text, self._progress = new_label(wrap=True), QProgressBar(textVisible=False)
        self._cancel = QPushButton("Cancel")
        self._cancel.clicked.connect(lambda: library.cancel_opening())
        self._offers = [
            new_button(folder, "Folder…"),
            new_button(archive, "Zip…"),
            new_button(explain, "Get it…"),
        ]
        column(self, self._text, row(*self._offers, self._progress, self._cancel), margin=8)
        library.converting.connect(self._show)
        library.dataset_changed.connect(self._show)
        self._show()

    def _show(self, converted: float | None = None) -> None:
        converting = converted is not None
        self.setVisible(converting or self._library.shows_samples)
        self._text.setText("Converting the data set, once…" if converting else _ABOUT_SAMPLES)
        self._progress.setValue(round(100 * (converted or 0)))
        for widget in (self._progress, self._cancel, *self._offers):
            widget.setVisible(converting != (widget in self._offers))

    def _open_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open a benchmark, or your own shapes"):
            self._library.open(path)

    def _open_zip(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open ShapeNet-Part", "", "Zip (*.zip)")[0]:
            self._library.open(path)
