"""Each layer's toggle, key, colour, size and count, and what the colours mean."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QToolButton, QWidget

from pfnet_core import Cloud, write_cloud
from pfnet_core.formats import WRITABLE
from workbench.state.appearance import Appearance
from workbench.state.outcome import INPUT, REMOVED, RESULT
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_label, new_slider, row
from workbench.tabs.dialogs import ask_where_to_save, ask_which

_RADIUS_UNIT = 0.001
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
        self._export = new_action(self, "Export a layer…", "Ctrl+Shift+E", self._export_layer)
        table = QWidget()
        self._table = column(table)
        self._table.setSpacing(3)
        column(self, new_label("LAYERS", "heading"), table)
        look.layers_changed.connect(self._rebuild)
        workspace.changed.connect(self._refresh)
        self._rebuild()

    @property
    def menu_groups(self) -> list[Sequence[QAction]]:
        return [[each.action for each in self.rows.values()], [self._export]]

    def _export_layer(self) -> None:
        outcome = self._workspace.explorer.outcome
        if not (outcome and (name := ask_which(self, "Export a layer", list(outcome.layers)))):
            return
        if target := ask_where_to_save(self, "Export a layer", Path(f"{name}.ply"), WRITABLE):
            layer = outcome.layers[name]
            parts = {"part": layer.predicted_parts, "true_part": layer.true_parts}
            cloud = Cloud(
                layer.points, {n: ids.astype("u1") for n, ids in parts.items() if ids is not None}
            )
            self._workspace.write(target, partial(write_cloud, target, cloud, overwrite=True))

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
        self.size_slider = new_slider(f"Point size of {name}", 3, 45)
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
