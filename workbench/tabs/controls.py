"""Small widgets and actions, made the same way everywhere."""

from collections.abc import Callable, Iterable
from html import escape

import qtawesome
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

_ICON_COLOUR = "#8490a2"
"""Reads on both themes."""


class LettersAreShortcuts(QObject):
    """For a number's box, which would swallow letters and undo while it has the focus."""

    def __init__(self, box: QWidget) -> None:
        super().__init__(box)
        box.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride):
            return False
        keys = QKeySequence.StandardKey
        is_editing = any(map(event.matches, (keys.SelectAll, keys.Cut, keys.Copy, keys.Paste)))
        return Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z and not is_editing


def new_action(
    owner: QObject,
    text: str,
    keys: str | QKeySequence.StandardKey,
    run: Callable[[], object],
    *,
    icon: str = "",
    checkable: bool = False,
) -> QAction:
    action = QAction(text, owner, checkable=checkable)
    action.setShortcuts(
        [QKeySequence(key) for key in keys.split()] if isinstance(keys, str) else keys
    )
    shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip(f"{text} ({shortcut})" if shortcut else text)
    if icon:
        action.setIcon(qtawesome.icon(f"mdi6.{icon}", color=_ICON_COLOUR, scale_factor=1.15))
    action.triggered.connect(lambda: run())
    return action


def new_button(action: QAction, caption: str = "") -> QToolButton:
    """A button for an action: its icon alone, or with `caption`."""
    button = QToolButton()
    if caption:
        action.setIconText(caption)
        styles = Qt.ToolButtonStyle
        plain = action.icon().isNull()
        button.setToolButtonStyle(
            styles.ToolButtonTextOnly if plain else styles.ToolButtonTextBesideIcon
        )
        button.setSizePolicy(button.sizePolicy().Policy.Preferred, button.sizePolicy().Policy.Fixed)
    button.setDefaultAction(action)
    return button


def new_label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Always plain text, since names and paths come from users. The theme styles the roles."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def new_check(text: str, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip)
    return box


def new_toggle(text: str, tip: str) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    button.setCheckable(True)
    return button


def new_slider(tip: str, low: int, high: int, value: int = 0) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setToolTip(tip)
    slider.setRange(low, high)
    slider.setValue(value)
    return slider


def new_choice(tip: str, items: Iterable[str] = ()) -> QComboBox:
    box = QComboBox(maxVisibleItems=20)
    box.setToolTip(tip)
    box.addItems(list(items))
    return box


def plain_tooltip(text: str) -> str:
    """Tooltips guess whether text is HTML, so users' text is escaped and marked as such."""
    return f"<p style='white-space: pre'>{escape(text)}</p>"


def row(*widgets: QWidget | None, spacing: int = 4) -> QHBoxLayout:
    """Widgets side by side. None is a gap that stretches."""
    layout = QHBoxLayout()
    layout.setSpacing(spacing)
    for widget in widgets:
        if widget is None:
            layout.addStretch(1)
        else:
            layout.addWidget(widget)
    return layout


def column(owner: QWidget, *items: QWidget | QLayout, margin: int = 0) -> QVBoxLayout:
    """Lay `owner` out from top to bottom."""
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout
