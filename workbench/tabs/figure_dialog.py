"""Asking what figure to make."""

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from workbench.figures.export import (
    LARGEST_ANIMATED_SIDE,
    LARGEST_SIDE,
    SMALLEST_SIDE,
    Figure,
    Kind,
)
from workbench.state.library import Library

_MAX_LINES = 16
_SIZES = {Kind.PICTURE: (1600, 1200), Kind.GRID: (2400, 1600)}
_ANIMATED_SIZE = (800, 600)


class FigureDialog(QDialog):
    def __init__(self, parent: QWidget, library: Library, *, of_file: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self._library, self.kinds = library, QComboBox()
        for kind in (kind for kind in Kind if not (of_file and kind is Kind.GRID)):
            self.kinds.addItem(kind.value, kind)
        self.sides = [QSpinBox(minimum=SMALLEST_SIDE, singleStep=100, suffix=" px") for _ in "wh"]
        self.lines = QSpinBox(minimum=1, maximum=_MAX_LINES, value=4)
        self.lines.setToolTip(
            "The open shape and those after it in the browser, by the Compare tab's models"
        )
        self.transparent = QCheckBox("Transparent, in place of white")
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        fields = (self.kinds, *self.sides, self.lines, self.transparent)
        for label, widget in zip(
            ("Figure", "Width", "Height", "Shapes", "Ground"), fields, strict=True
        ):
            form.addRow(label, widget)
        form.addRow(buttons)
        self.kinds.currentIndexChanged.connect(self._suit_the_kind)
        self._suit_the_kind()

    @property
    def figure(self) -> Figure:
        dataset, index = self._library.dataset, self._library.index
        rows = sorted({index, *self._library.listing}, key=lambda each: (each < index, each))
        rows = rows[: self.lines.value()]
        shapes = tuple(map(self._library.name_of, rows)) if dataset else ()
        width, height = (side.value() for side in self.sides)
        return Figure(self.kinds.currentData(), width, height, self.transparent.isChecked(), shapes)

    def _suit_the_kind(self) -> None:
        kind = self.kinds.currentData()
        self.lines.setEnabled(kind is Kind.GRID)
        for side, pixels in zip(self.sides, _SIZES.get(kind, _ANIMATED_SIZE), strict=True):
            side.setMaximum(LARGEST_ANIMATED_SIDE if kind.moves else LARGEST_SIDE)
            side.setValue(pixels)
