"""What the window asks of each of its tabs."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollArea, QSplitter, QWidget

from workbench.tabs.controls import column
from workbench.theme import Theme
from workbench.viewer.viewport import Viewport

Menus = dict[str, Sequence[Sequence[QAction]]]
"""By title, a menu's groups of actions."""


class Tab(QSplitter):
    hints: str
    """For the status bar."""
    view: Viewport

    def __init__(self) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)

    def menus(self) -> Menus:
        """Its own menus, and what it adds to the window's. Their shortcuts work while it shows."""
        return {}

    def set_theme(self, theme: Theme) -> None:
        self.view.set_theme(theme)

    def lay_out(self, *panes: QWidget, widths: Sequence[int]) -> None:
        """The widest pane takes up any slack."""
        for pane in panes:
            self.addWidget(pane)
        self.setStretchFactor(widths.index(max(widths)), 1)
        self.setSizes(list(widths))


def stacked(*widgets: QWidget, stretched: QWidget) -> QWidget:
    """From top to bottom, with no gaps."""
    holder = QWidget()
    stack = column(holder, *widgets)
    stack.setSpacing(0)
    stack.setStretchFactor(stretched, 1)
    return holder


def side_panel(*panels: QWidget) -> QScrollArea:
    controls = QWidget()
    stack = column(controls, *panels, margin=12)
    stack.setSpacing(12)
    stack.addStretch(1)
    scrolling = QScrollArea(widgetResizable=True)
    scrolling.setWidget(controls)
    scrolling.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scrolling.setMinimumWidth(controls.minimumSizeHint().width() + 12)
    return scrolling
