"""The main window: menus, theme, and what it remembers."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow

from workbench.state.workspace import Workspace
from workbench.tabs.controls import new_action, new_label
from workbench.tabs.explore.tab import ExploreTab
from workbench.theme import DARK, LIGHT, Theme

_HINTS = (
    "Click the shape to cut  ·  drag the ring to move the cut  ·  click a new point for its family"
    "  ·  left-drag orbits, right-drag pans, the wheel zooms, F frames"
)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        super().__init__()
        self.setWindowTitle("PF-Net Workbench")
        self.workspace, self._settings = workspace, settings
        self.theme = self._first_theme()
        self.theme.apply()
        self.explore = ExploreTab(workspace)
        self.explore.view.set_theme(self.theme)
        self.setCentralWidget(self.explore)
        self._add_menus()
        hints = new_label(_HINTS, "faint")
        hints.setMinimumWidth(1)
        hints.setIndent(8)
        self.statusBar().addWidget(hints, 1)
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))
        if isinstance(geometry := settings.value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.explore.view.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("window/geometry", self.saveGeometry())
        self.workspace.shut_down()
        self.explore.view.shut_down()
        super().closeEvent(event)

    def _add_menus(self) -> None:
        tab = self.explore
        leave = new_action(self, "Quit", "Ctrl+Q", self.close)
        theme = new_action(self, "Switch between light and dark", "T", self._switch_theme)
        self._add_menu(
            "&File", tab.browser.card.menu_actions, tab.model_panel.menu_actions, [leave]
        )
        self._add_menu("&Shape", tab.browser.menu_actions)
        self._add_menu("&Crop", *tab.crop_panel.menu_groups)
        self.menuBar().addMenu(tab.layer_panel.menu)
        self._add_menu("&View", tab.view.menu_actions, tab.level_bar.menu_actions, [theme])
        self._add_menu("&Help", [tab.browser.card.help_action])

    def _add_menu(self, title: str, *groups: Sequence[QAction]) -> None:
        menu = self.menuBar().addMenu(title)
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)

    def _first_theme(self) -> Theme:
        light_system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        name = self._settings.value("view/theme", (LIGHT if light_system else DARK).name)
        return LIGHT if name == LIGHT.name else DARK

    def _switch_theme(self) -> None:
        self.theme = LIGHT if self.theme is DARK else DARK
        self._settings.setValue("view/theme", self.theme.name)
        self.theme.apply()
        self.explore.view.set_theme(self.theme)
