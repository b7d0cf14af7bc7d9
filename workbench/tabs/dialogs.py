"""Questions that several tabs ask."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

WEIGHTS = (".safetensors", ".pth", ".pt")

_preferred_folders: dict[Path, Path] = {}
"""By a suggested folder, the one that the user last saved in instead."""


def ask_where_to_save(
    parent: QWidget, title: str, suggested: Path, suffixes: Sequence[str]
) -> Path | None:
    """The dialog adds the suffix itself, so that it asks before overwriting the right file."""
    filters = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
    folder = _preferred_folders.get(suggested.parent, suggested.parent)
    dialog = QFileDialog(parent, title, str(folder), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectNameFilter(next(name for name in filters if filters[name] == suggested.suffix))
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(filters[name]))
    if not dialog.exec():
        return None
    target = Path(dialog.selectedFiles()[0])
    _preferred_folders[suggested.parent] = target.parent
    return target


def ask_which(parent: QWidget, title: str, choices: Sequence[str]) -> str | None:
    choice, accepted = QInputDialog.getItem(parent, title, title, choices, editable=False)
    return choice if accepted else None


def ask_for_file(parent: QWidget, title: str, folder: Path, suffixes: Sequence[str]) -> str:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    kinds = f"Known kinds ({patterns});;All files (*)"
    return QFileDialog.getOpenFileName(parent, title, str(folder), kinds)[0]


def ask_for_weights(parent: QWidget) -> str:
    return ask_for_file(parent, "Open weights", Path(), WEIGHTS)


def ask_for_results(parent: QWidget) -> str:
    return QFileDialog.getExistingDirectory(parent, "Open a folder of another method's results")


def confirm_discarding(parent: QWidget, text: str, save: Callable[[], None] | None = None) -> bool:
    """With `save`, it also offers to call that instead."""
    buttons = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Warning, "Unsaved work", text, buttons.Discard | buttons.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.Cancel)
    if save:
        box.setDefaultButton(box.addButton(buttons.Save))
    if (answer := box.exec()) == buttons.Save and save:
        save()
    return answer == buttons.Discard
