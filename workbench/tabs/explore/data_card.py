"""Getting and opening ShapeNet-Part."""

from PySide6.QtWidgets import QFileDialog, QFrame, QMessageBox, QProgressBar, QPushButton

from pfnet_core.datasets import SAMPLES
from workbench.state.library import Library
from workbench.tabs.controls import column, new_action, new_button, new_label, row

_ABOUT_SAMPLES = "These are generated samples. For real shapes, open ShapeNet-Part:"
_HOW_TO_GET = """
<h3>Getting ShapeNet-Part</h3>
<p>ShapeNet is for non-commercial research and education and may not be passed on, so it does not
come with this program.</p>
<ol>
<li>Register at <a href="https://shapenet.org">shapenet.org</a> and accept its terms.</li>
<li>Download the part-annotation benchmark (Yi et al. 2016) as any one of:<br>
<code>shapenetcore_partanno_segmentation_benchmark_v0.zip</code><br>
<code>shapenetcore_partanno_segmentation_benchmark_v0_normal.zip</code><br>
<code>shapenet_part_seg_hdf5_data.zip</code><br>
They were published on shapenet.cs.stanford.edu. If that server does not answer, the same files are
linked, by these names, from the pages of many part-segmentation projects.</li>
<li>Open the zip as it is, or its unpacked folder, from the File menu.</li>
</ol>
<p>The first opening converts it, which takes about a minute. After that it opens at once.</p>
"""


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
        self.help_action = new_action(self, "How to get ShapeNet-Part", "F1", self._explain)

        self._text, self._progress = new_label(wrap=True), QProgressBar(textVisible=False)
        self._cancel = QPushButton("Cancel")
        self._cancel.clicked.connect(lambda: library.cancel_opening())
        self._offers = [
            new_button(folder, "Folder…"),
            new_button(archive, "Zip…"),
            new_button(self.help_action, "Get it…"),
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
        if path := QFileDialog.getExistingDirectory(self, "Open ShapeNet-Part, or your own shapes"):
            self._library.open(path)

    def _open_zip(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open ShapeNet-Part", "", "Zip (*.zip)")[0]:
            self._library.open(path)

    def _explain(self) -> None:
        QMessageBox.about(self, "Getting ShapeNet-Part", _HOW_TO_GET)
