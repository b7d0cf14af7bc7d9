"""The main window: tabs, menus, theme, and what it remembers."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QTabBar

from workbench.files import Files
from workbench.state.workspace import Workspace
from workbench.tabs.banner import Banner
from workbench.tabs.compare.tab import CompareTab
from workbench.tabs.controls import new_action, new_label
from workbench.tabs.dialogs import confirm_discarding
from workbench.tabs.evaluate.tab import EvaluateTab
from workbench.tabs.explore.tab import ExploreTab
from workbench.tabs.figure_progress import FigureProgress
from workbench.tabs.scan.tab import ScanTab
from workbench.tabs.tab import Menus, Tab, stacked
from workbench.tabs.train.tab import TrainTab
from workbench.theme import DARK, LIGHT, Theme
from workbench.viewer.renderer import Renderer

SomeTab = TypeVar("SomeTab", bound=Tab)

_TABS: dict[Callable[[Workspace, Renderer], Tab], str] = {
    ExploreTab: "Explore",
    ScanTab: "Scan",
    CompareTab: "Compare",
    EvaluateTab: "Evaluate",
    TrainTab: "Train",
}
_MESSAGE_MS = 8000


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        super().__init__()
        self.setWindowTitle("PF-Net Workbench")
        self.workspace, self._settings = workspace, settings
        self.theme = self._first_theme()
        self.theme.apply()
        self.renderer, self.renderer_banner = Renderer(), Banner()
        self.renderer.failed.connect(
            partial(self.renderer_banner.say, retry=self.renderer.retry_opengl)
        )
        self.banner = Banner()
        workspace.failed.connect(self._fail)
        workspace.said.connect(lambda text: self.statusBar().showMessage(text, _MESSAGE_MS))
        workspace.explorer_wanted.connect(partial(self.show_tab, ExploreTab))
        self.setAcceptDrops(True)
        self._tabs: dict[str, Tab] = {}
        self._pages, self.tab_bar = QStackedWidget(), QTabBar(drawBase=False, expanding=False)
        for title in _TABS.values():
            self.tab_bar.addTab(title)
        self.tab_bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tab_bar.currentChanged.connect(lambda number: self.show_tab(list(_TABS)[number]))
        pieces = self.tab_bar, self.renderer_banner, self.banner, self._pages
        self.setCentralWidget(stacked(*pieces, stretched=self._pages))
        self._hints = new_label(role="faint")
        self._hints.setMinimumWidth(1)
        self._hints.setIndent(8)
        self.statusBar().addWidget(self._hints, 1)
        self.statusBar().addPermanentWidget(FigureProgress(workspace))

        self.explore = self.tab(ExploreTab)
        self.files = Files(self)
        self._menus: list[QMenu] = []
        self._own_menus = self._make_menus()
        workspace.look.layers_changed.connect(self._fill_menu_bar)
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))
        if isinstance(geometry := settings.value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.show_tab(ExploreTab)

    @property
    def current_tab(self) -> Tab:
        return cast(Tab, self._pages.currentWidget())

    def tab(self, kind: Callable[[Workspace, Renderer], SomeTab]) -> SomeTab:
        """Each is built when first wanted, so that the window opens quickly."""
        title = _TABS[kind]
        if title not in self._tabs:
            tab = self._tabs[title] = kind(self.workspace, self.renderer)
            tab.set_theme(self.theme)
            if isinstance(layout := self._settings.value(f"window/{title}"), QByteArray):
                tab.restoreState(layout)
            self._pages.addWidget(tab)
        return cast(SomeTab, self._tabs[title])

    def show_tab(self, kind: Callable[[Workspace, Renderer], SomeTab]) -> SomeTab:
        tab = self.tab(kind)
        self._pages.setCurrentWidget(tab)
        self.tab_bar.setCurrentIndex(list(_TABS).index(kind))
        self._hints.setText(tab.hints)
        self._fill_menu_bar()
        tab.view.setFocus()
        return tab

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open(
            next(url for url in event.mimeData().urls() if url.isLocalFile()).toLocalFile()
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        workspace, question = self.workspace, "A file is still being written. Discard it?"
        writing = (
            workspace.chores.busy
            or workspace.figures.busy
            or workspace.scan.doing.startswith("Saving")
        )
        if (
            writing and not confirm_discarding(self, question)
        ) or not self.files.may_drop_the_scan():
            event.ignore()
            return
        self._settings.setValue("window/geometry", self.saveGeometry())
        for title, tab in self._tabs.items():
            self._settings.setValue(f"window/{title}", tab.saveState())
        self.workspace.shut_down()
        self.renderer.shut_down()
        super().closeEvent(event)

    def _fail(self, reason: str) -> None:
        self.statusBar().clearMessage()
        self.banner.say(reason)

    def _make_menus(self) -> Menus:
        card = self.explore.browser.card
        tabs = [
            new_action(self, f"{title} tab", f"F{number}", partial(self.show_tab, kind))
            for number, (kind, title) in enumerate(_TABS.items(), 5)
        ]
        theme = new_action(self, "Switch between light and dark", "T", self._switch_theme)
        leave = new_action(self, "Quit", "Ctrl+Q", self.close)
        return {
            "&File": [
                self.files.saving,
                self.files.opening,
                card.menu_actions,
                self.explore.model_panel.menu_actions,
                [leave],
            ],
            "&View": [tabs, [theme]],
            "&Help": [[card.help_action]],
        }

    def _fill_menu_bar(self) -> None:
        for old in self._menus:
            # At once, or its shortcuts would clash. Not by clear(), which loses the recent files.
            for action in old.actions():
                old.removeAction(action)
            old.deleteLater()
        self.menuBar().clear()
        tabs, self._menus = self.current_tab.menus(), []
        for title in dict.fromkeys(["&File", *tabs, *self._own_menus]):
            self._menus.append(menu := self.menuBar().addMenu(title))
            menu.setToolTipsVisible(True)
            for group in (*tabs.get(title, []), *self._own_menus.get(title, [])):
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
        for tab in self._tabs.values():
            tab.set_theme(self.theme)
