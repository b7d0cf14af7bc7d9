"""Each layer's toggle, key, colour, size and count, and the quantity that colours them."""

import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QWidget

from workbench.state import layers
from workbench.state.session import Session
from workbench.tabs.controls import (
    column,
    new_action,
    new_button,
    new_check,
    new_choice,
    new_label,
    new_slider,
    row,
)

_KEYS = {
    "": "L",
    layers.ACCURACY: "S",
    layers.COMPLETENESS: "M",
    layers.CONFIDENCE: "J",
    **dict(zip(layers.BY_PART, "AEW", strict=True)),
}
_NAMES = {"": "each layer's own", layers.PLAIN: "plain colours"}
_STEPS_A_DOUBLING = 8


class Colourings(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.box = session, new_choice("What the colours stand for")
        self.box.activated.connect(lambda: self._choose(self.box.currentData()))
        self.menu_actions = [
            new_action(
                self, f"Colour by {_NAMES.get(name, name)}", key, partial(self._choose, name)
            )
            for name, key in _KEYS.items()
        ]
        line = row(new_label("Colour by"), self.box, spacing=8)
        line.setStretch(1, 1)
        column(self, line)
        session.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, name: str) -> None:
        self._session.show(colouring=name, shows_grids=False, isolated_part=None)

    def _refresh(self) -> None:
        held, chosen = self._session.layers.values(), self._session.look.colouring
        names = [*_NAMES, *(name for layer in held for name in layer.quantities)]
        names += [layers.COMPLETENESS] * (layers.ACCURACY in names) + [layers.PREDICTED_PART]
        names += [layers.WRONG_PART] * (layers.TRUE_PART in names) + [chosen]
        names = sorted(dict.fromkeys(names), key=[*_NAMES, *_KEYS, *names].index)
        if names != [self.box.itemData(number) for number in range(self.box.count())]:
            self.box.clear()
            for name in names:
                key = f"  ({_KEYS[name]})" if name in _KEYS else ""
                self.box.addItem(_NAMES.get(name, name) + key, name)
        self.box.setCurrentIndex(names.index(chosen))


class LayerPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.colourings = session, Colourings(session)
        self.rows: dict[str, LayerRow] = {}
        self.menu_actions = [
            new_action(self, f"Show or hide layer {key}", key, partial(self._toggle, int(key) - 1))
            for key in "123456789"
        ]
        self._table = column(self, new_label("LAYERS", "heading"), self.colourings)
        self._table.setSpacing(3)
        session.changed.connect(self._refresh)

    def _toggle(self, number: int) -> None:
        for name in list(self.rows)[number : number + 1]:
            self._session.toggle(name)

    def _refresh(self) -> None:
        session = self._session
        is_coming = session.working and not session.result and self.rows
        if list(session.layers) != list(self.rows) and not is_coming:
            for old in self.rows.values():
                old.hide()
                old.deleteLater()
            self.rows = {
                name: LayerRow(session, name, n) for n, name in enumerate(session.layers, 1)
            }
            for new in self.rows.values():
                self._table.addWidget(new)
        shown = session.look.shown(session.layers)
        for name, each in self.rows.items():
            each.refresh(shown=name in shown)


class LayerRow(QWidget):
    def __init__(self, session: Session, name: str, number: int) -> None:
        super().__init__()
        self._session, self._name, self._colour = session, name, ""
        self.toggle = new_check(name.capitalize(), session.layers[name].about)
        self.toggle.setFixedWidth(self.fontMetrics().horizontalAdvance("Accepted") + 30)
        self.toggle.clicked.connect(lambda: session.toggle(name))
        self._swatch = new_button(
            new_action(self, f"Colour of {name}", "", self._choose_colour), " "
        )
        self._swatch.setFixedSize(16, 16)
        self.size_slider = new_slider(f"Point size of {name}", -16, 16)
        self.size_slider.valueChanged.connect(
            lambda step: session.show(
                session.look.restyled(name, size=2 ** (step / _STEPS_A_DOUBLING))
            )
        )
        self.count, key = new_label(role="faint"), new_label(str(number) * (number < 10), "key")
        key.setFixedWidth(key.fontMetrics().height() + 4)
        self.count.setFixedWidth(self.fontMetrics().horizontalAdvance("000,000"))
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        column(self, row(key, self._swatch, self.toggle, self.size_slider, self.count, spacing=7))

    def refresh(self, *, shown: bool) -> None:
        style, layer = self._session.look.style(self._name), self._session.layers.get(self._name)
        self.toggle.setChecked(shown)
        self.count.setText(f"{len(layer.points):,}" if layer else "")
        with QSignalBlocker(self.size_slider):
            self.size_slider.setValue(round(_STEPS_A_DOUBLING * math.log2(style.size)))
        if layer and (colour := style.colour or layer.colour) != self._colour:
            self._colour = colour  # a style sheet is slow to set
            self._swatch.setStyleSheet(
                f"QToolButton {{ background: {colour}; border-radius: 8px }}"
            )

    def _choose_colour(self) -> None:
        colour = QColorDialog.getColor(QColor(self._colour), self, f"Colour of {self._name}")
        if colour.isValid():
            self._session.show(self._session.look.restyled(self._name, colour=colour.name()))
