"""The light and the dark look."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

_DISABLED_TEXT = "#7d8694"
_STYLE_FOLDER = Path(__file__).with_name("style")


@dataclass(frozen=True)
class Theme:
    name: str
    view: str
    """Behind the 3D view."""
    panel: str
    field: str
    border: str
    text: str
    faint: str
    """Secondary text."""
    ghost: str
    """Points that are only there for context."""
    accent: str
    selection: str
    warning: str

    def apply(self) -> None:
        application = cast(QApplication, QApplication.instance())
        role = QPalette.ColorRole
        palette = QPalette(QColor(self.field), QColor(self.panel))
        for roles, colour in (
            ((role.Base, role.ToolTipBase), self.field),
            ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), self.text),
            ((role.PlaceholderText,), self.faint),
            ((role.Highlight, role.Accent, role.Link), self.accent),
            ((role.HighlightedText,), self.field),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        for each in (role.Text, role.WindowText, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_DISABLED_TEXT))
        # For what the system draws: title bars, dialogs and standard icons.
        application.styleHints().setColorScheme(Qt.ColorScheme[self.name.capitalize()])
        application.setStyle("Fusion")
        application.setPalette(palette)
        style = Template((_STYLE_FOLDER / "widgets.qss").read_text(encoding="utf-8"))
        application.setStyleSheet(style.substitute(asdict(self), folder=_STYLE_FOLDER.as_posix()))


DARK = Theme(
    name="dark",
    view="#14171c",
    panel="#1e222a",
    field="#2a2f3a",
    border="#39404d",
    text="#e6e9ee",
    faint="#9aa4b3",
    ghost="#565e6b",
    accent="#6cb2f0",
    selection="#2c4561",
    warning="#4d3a17",
)
LIGHT = Theme(
    name="light",
    view="#fcfcfd",
    panel="#eff1f5",
    field="#ffffff",
    border="#cfd5de",
    text="#1d232c",
    faint="#5b6675",
    ghost="#c3c9d2",
    accent="#1769b5",
    selection="#d0e3f7",
    warning="#fdecc3",
)
