"""An editor for each kind of option, chosen from its JSON schema."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QWidget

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
            self.editor.setText(", ".join(value))
        else:
            self.editor.setText(
                "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
            )

    def _browse(self, ask: Callable[[QWidget], str]) -> None:
        if path := ask(self):
            self.set_value(Path(path))
            self.edited.emit()


def _ask_for_folder(parent: QWidget) -> str:
    return QFileDialog.getExistingDirectory(parent, "Choose a folder")


_BROWSERS = {"data": _ask_for_folder, "out": _ask_for_folder, "init": ask_for_weights}
_PLACEHOLDERS = {"init": "random", "categories": "all, or: Chair, Table", "threads": "all"}
