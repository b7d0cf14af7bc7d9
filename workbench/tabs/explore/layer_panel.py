"""Each layer's toggle, key, colour, size and count, and what the colours mean."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QSlider, QToolButton, QWidget

from workbench.state.appearance import Appearance, Colouring
from workbench.state.outcome import INPUT, REMOVED, RESULT
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_label, row

_RADIUS_UNIT = 0.001
_COLOURING_KEYS = dict(zip(Colouring, "LSMAEW", strict=True))
_ABOUT = {
    INPUT: "The points that the crop leaves",
    REMOVED: "The points that the crop took away",
    RESULT: "The points that the model returns for the hole",
}


class LayerPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, look = workspace, workspace.look
        self.rows: dict[str, LayerRow] = {}
        self._colourings = {
            colouring: new_action(
                self,
                f"Colour by {colouring.value.lower()}",
                key,
                partial(look.set_colouring, colouring),
                checkable=True,
            )
            for colouring, key in _COLOURING_KEYS.items()
        }
        group = QActionGroup(self)
        for action in self._colourings.values():
            group.addAction(action)

        table = QWidget()
        self._table = column(table)
        self._table.setSpacing(3)
        buttons = [new_button(action, each.value) for each, action in self._colourings.items()]
        headings = new_label("LAYERS", "heading"), new_label("COLOUR BY", "heading")
        choices = row(*buttons[:3]), row(*buttons[3:])
        column(self, headings[0], table, headings[1], *choices).insertSpacing(2, 12)
        look.layers_changed.connect(self._rebuild)
        workspace.changed.connect(self._refresh)
        self._rebuild()

    @property
    def menu_groups(self) -> list[Sequence[QAction]]:
        return [list(self._colourings.values()), [each.action for each in self.rows.values()]]

    def _rebuild(self) -> None:
        for old in self.rows.values():
            self._table.removeWidget(old)
            old.deleteLater()
        look = self._workspace.look
        self.rows = {name: LayerRow(look, name, key) for key, name in enumerate(look.styles, 1)}
        for new in self.rows.values():
            self._table.addWidget(new)
        self._refresh()

    def _refresh(self) -> None:
        outcome = self._workspace.explorer.outcome
        for name, each in self.rows.items():
            each.refresh(len(outcome.layers[name].points) if outcome else None)
        self._colourings[self._workspace.look.colouring].setChecked(True)


class LayerRow(QWidget):
    def __init__(self, look: Appearance, name: str, number: int) -> None:
        super().__init__()
        self._look, self._name = look, name
        key = str(number) if number < 10 else ""
        self.toggle = QCheckBox(name.capitalize())
        self.toggle.setFixedWidth(self.fontMetrics().horizontalAdvance("Removed") + 30)
        kind = "A level of the decoder" if name in look.levels else "What the encoder reads"
        self.toggle.setToolTip(_ABOUT.get(name, kind))
        self.toggle.clicked.connect(lambda shown: look.restyle(name, visible=shown))
        self.action = new_action(self, self.toggle.text(), key, self.toggle.click, checkable=True)

        self._swatch = QToolButton()
        self._swatch.setToolTip(f"Colour of {name}")
        self._swatch.setFixedSize(16, 16)
        self._swatch.clicked.connect(self._choose_colour)
        self._colour = ""
        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setToolTip(f"Point size of {name}")
        self.size_slider.setRange(3, 45)
        self.size_slider.setValue(round(look.styles[name].radius / _RADIUS_UNIT))
        self.size_slider.valueChanged.connect(
            lambda size: look.restyle(name, radius=size * _RADIUS_UNIT)
        )
        self.count = new_label(role="faint")
        self.count.setFixedWidth(self.fontMetrics().horizontalAdvance("00,000"))
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        widgets = (new_label(key, "key"), self._swatch, self.toggle, self.size_slider, self.count)
        column(self, row(*widgets, spacing=7))

    def refresh(self, count: int | None) -> None:
        style = self._look.styles[self._name]
        self.toggle.setChecked(style.visible)
        self.action.setChecked(style.visible)
        self.count.setText("" if count is None else f"{count:,}")
        if style.colour != self._colour:  # a style sheet is slow to set
            self._colour = style.colour
            self._swatch.setStyleSheet(
                f"QToolButton {{ background: {style.colour}; border-radius: 8px }}"
            )

    def _choose_colour(self) -> None:
        colour = QColorDialog.getColor(QColor(self._colour), self, f"Colour of {self._name}")
        if colour.isValid():
            self._look.restyle(self._name, colour=colour.name())
