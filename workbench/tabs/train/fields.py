"""An editor for each kind of option, chosen from its JSON schema."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QToolButton, QWidget

from workbench.tabs.controls import column, new_action, new_button, row
from workbench.tabs.dialogs import ask_for_weights


class Field(QWidget):
    """Its value is what was typed: `Options.from_flat` converts it, or names the mistake."""

    edited = Signal()

    def __init__(self, name: str, schema: dict[str, Any], choices: Sequence[str] = ()) -> None:
        super().__init__()
        self._schema = schema
        self.editor: QCheckBox | QComboBox | QLineEdit
        if choices := choices or schema.get("enum", ()):
            self.editor = QComboBox()
            self.editor.addItems(choices)
            self.editor.activated.connect(self.edited)
        elif schema.get("type") == "boolean":
            self.editor = QCheckBox()
            self.editor.clicked.connect(self.edited)
        else:
            self.editor = QLineEdit(placeholderText=_PLACEHOLDERS.get(name, ""))
            # Half a path could be the whole disk, which is no data set to go and read.
            (self.editor.editingFinished if name == "data" else self.editor.textEdited).connect(
                self.edited
            )
        line = row(self.editor)
        if ask := _BROWSERS.get(name):
            line.addWidget(
                new_button(
                    new_action(
                        self, "Choose…", "", lambda: self._browse(ask), icon="folder-outline"
                    )
                )
            )
        column(self, line)

    @property
    def value(self) -> Any:
        if isinstance(self.editor, QCheckBox):
            return self.editor.isChecked()
        if isinstance(self.editor, QComboBox):
            return self.editor.currentText()
        text = self.editor.text().strip()
        if self._schema.get("type") == "array":
            return [name.strip() for name in text.split(",") if name.strip()]
        return text.strip('"') or None

    def set_value(self, value: Any) -> None:
        if isinstance(self.editor, QCheckBox):
            self.editor.setChecked(value)
        elif isinstance(self.editor, QComboBox):
            self.editor.setCurrentText(value)
        elif isinstance(value, tuple):
            self.editor.setText(", ".join(map(_as_text, value)))
        else:
            self.editor.setText(_as_text(value))

    def _browse(self, ask: Callable[[QWidget], str]) -> None:
        if path := ask(self):
            self.set_value(Path(path))
            self.edited.emit()


class FieldList(QWidget):
    """One `Field` or more, for an option with several paths, which may well hold commas."""

    edited = Signal()

    def __init__(self, name: str, schema: dict[str, Any], noun: str) -> None:
        super().__init__()
        self._name, self._schema, self._noun = name, schema["items"], noun
        self.fields: list[Field] = []
        self.buttons: list[QToolButton] = []
        """The first field's adds another, and each other's removes its own."""
        self._lines = column(self)
        self._append()

    @property
    def value(self) -> Any:
        return [field.value for field in self.fields if field.value] or None

    def set_value(self, values: Any) -> None:
        while len(self.fields) > max(len(values), 1):
            self._drop(self.fields[-1])
        while len(self.fields) < len(values):
            self._append()
        for field, value in zip_longest(self.fields, values):
            field.set_value(value)

    def _append(self) -> None:
        line, field = QWidget(), Field(self._name, self._schema)
        field.edited.connect(self.edited)
        if self.fields:
            remove = partial(self._remove, field)
            action = new_action(line, f"Remove this {self._noun}", "", remove, icon="close")
        else:
            action = new_action(line, f"Add a {self._noun}", "", self._add, icon="plus")
        self.fields.append(field)
        self.buttons.append(new_button(action))
        column(line, row(field, self.buttons[-1]))
        self._lines.addWidget(line)

    def _add(self) -> None:
        self._append()
        self.fields[-1].editor.setFocus()

    def _remove(self, field: Field) -> None:
        self._drop(field)
        self.edited.emit()

    def _drop(self, field: Field) -> None:
        number = self.fields.index(field)
        del self.fields[number], self.buttons[number]
        if line := field.parentWidget():
            line.hide()
            line.deleteLater()


def _as_text(value: Any) -> str:
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _ask_for_folder(parent: QWidget) -> str:
    return QFileDialog.getExistingDirectory(parent, "Choose a folder")


_BROWSERS = {"data": _ask_for_folder, "out": _ask_for_folder, "init": ask_for_weights}
_PLACEHOLDERS = {
    "data": "a path, samples or solids",
    "init": "random",
    "categories": "all, or: Chair, Table",
    "threads": "all",
    "data_shares": "by size, or: 3, 1",
}
