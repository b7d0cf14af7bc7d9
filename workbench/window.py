"""The main window: tabs, menus, theme, and what it remembers."""

from functools import partial
from typing import Literal, cast, get_args

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton, QStackedWidget, QTabBar

from workbench.files import Files
from workbench.state.saved import Showing
from workbench.state.workspace import Workspace
from workbench.tabs.banner import Banner
from workbench.tabs.controls import new_action, new_label
from workbench.tabs.dialogs import confirm_discarding
from workbench.tabs.evaluate.tab import EvaluateTab
from workbench.tabs.explore.tab import ExploreTab
from workbench.tabs.help import Manual, Tour
from workbench.tabs.tab import Menus, Tab, stacked
from workbench.tabs.train.tab import TrainTab
from workbench.theme import DARK, LIGHT, Theme
from workbench.viewer.renderer import Renderer

TabName = Literal[Showing, "train"]
Kind = type[ExploreTab | EvaluateTab | TrainTab]

_NAMES: tuple[TabName, ...] = get_args(TabName)
_KINDS: dict[str, Kind] = {"evaluate": EvaluateTab, "train": TrainTab}
_KEYS = ("F5", "F7", "F8", "F9")
_MESSAGE_MS = 8000


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        super().__init__()
        self.setWindowTitle("PF-Net Workbench")
        self.setAcceptDrops(True)
        self.workspace, self._settings = workspace, settings
        self.showing: TabName = "explore"
        self.theme = self._first_theme()
        self.theme.apply()
        self.renderer, self.renderer_banner, self.banner = Renderer(), Banner(), Banner()
        self.renderer.failed.connect(
            partial(self.renderer_banner.say, retry=self.renderer.retry_opengl)
        )
        self._tabs: dict[type[Tab], Tab] = {}
        self._pages, self.tab_bar = QStackedWidget(), QTabBar(drawBase=False, expanding=False)
        for name in _NAMES:
            self.tab_bar.addTab(name.capitalize())
        self.tab_bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tab_bar.currentChanged.connect(lambda number: self.show_tab(_NAMES[number]))
        self.tour = Tour(settings)
        pieces = self.tab_bar, self.tour, self.renderer_banner, self.banner, self._pages
        self.setCentralWidget(stacked(*pieces, stretched=self._pages))
        self._hints, self._cancel = new_label(role="faint"), QPushButton()
        self._cancel.hide()
        self._hints.setMinimumWidth(1)
        self._hints.setIndent(8)
        self._cancel.clicked.connect(workspace.cancel_figures)
        self.statusBar().addWidget(self._hints, 1)
        self.statusBar().addPermanentWidget(self._cancel)
        workspace.drawing.connect(self._show_drawing)
        workspace.failed.connect(self._fail)
        workspace.library.noted.connect(self._say_what_was_left_out)
        workspace.said.connect(lambda text: self.statusBar().showMessage(text, _MESSAGE_MS))
        workspace.session.retried.connect(lambda: self.banner.hide())
        workspace.explore_wanted.connect(self.show_document)

        self.explore = cast(ExploreTab, self._tab(ExploreTab))
        self.files = Files(self)
        self._menus: list[QMenu] = []
        self._own_menus = self._make_menus()
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))
        if isinstance(geometry := settings.value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.show_tab("explore")

    @property
    def current_tab(self) -> Tab:
        return cast(Tab, self._pages.currentWidget())

    def show_tab(self, name: TabName) -> Tab:
        self.showing, tab = name, self._tab(_KINDS.get(name, ExploreTab))
        compares = name == "evaluate" and self.workspace.evaluator.compares
        self.explore.set_comparing(name == "compare" or compares)
        self._pages.setCurrentWidget(tab)
        self.tab_bar.setCurrentIndex(_NAMES.index(name))
        self._hints.setText(tab.hints)
        self._fill_menu_bar()
        tab.view.setFocus()
        return tab

    def show_document(self) -> None:
        self.show_tab("compare" if self.showing == "compare" else "explore")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open(
            next(url for url in event.mimeData().urls() if url.isLocalFile()).toLocalFile()
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        workspace, question = self.workspace, "A file is still being written. Discard it?"
        writing = workspace.chores.busy or workspace.figures.busy or workspace.session.errand.saves
        waits = writing and not confirm_discarding(self, question)
        if waits or not self.files.may_drop_the_scan(self.close):
            event.ignore()
            return
        self._settings.setValue("window/geometry", self.saveGeometry())
        for kind, tab in self._tabs.items():
            self._settings.setValue(f"window/{kind.__name__}", tab.saveState())
        self.workspace.shut_down()
        self.renderer.shut_down()
        super().closeEvent(event)

    def _tab(self, kind: Kind) -> Tab:
        """Each is built when first wanted, so that the window opens quickly."""
        if kind not in self._tabs:
            tab = self._tabs[kind] = kind(self.workspace, self.renderer)
            tab.set_theme(self.theme)
            if isinstance(layout := self._settings.value(f"window/{kind.__name__}"), QByteArray):
                tab.restoreState(layout)
            self._pages.addWidget(tab)
        return self._tabs[kind]

    def _show_drawing(self, text: str) -> None:
        self._cancel.setText(f"{text} Cancel".replace("&", "&&"))
        self._cancel.setVisible(bool(text))

    def _say_what_was_left_out(self, notes: list[str]) -> None:
        more = f" The Train tab lists {len(notes) - 1:,} more." * (len(notes) > 1)
        self.banner.say(f"Left out: {notes[0]}{more}")

    def _fail(self, reason: str) -> None:
        self.statusBar().clearMessage()
        self.banner.say(reason)

    def _make_menus(self) -> Menus:
        card = self.explore.browser.card
        tabs = [
            new_action(self, f"{name.capitalize()} tab", key, partial(self.show_tab, name))
            for name, key in zip(_NAMES, _KEYS, strict=True)
        ]
        manual = new_action(self, "Manual", "F1", lambda: Manual(self).show())
        tour = new_action(self, "Tour", "Ctrl+F1", partial(self.tour.go_to, 0))
        theme = new_action(self, "Switch between light and dark", "T", self._switch_theme)
        leave = new_action(self, "Quit", "Ctrl+Q", self.close)
        return {
            "&File": [
                self.files.saving,
                self.files.opening,
                card.menu_actions,
                self.explore.model_panel.opening,
                [leave],
            ],
            "&View": [tabs, [theme]],
            "&Help": [[manual, tour]],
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
