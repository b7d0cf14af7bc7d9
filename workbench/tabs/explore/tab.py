"""The view between the panels. Explore and Compare are this one tab, with one pane or several."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QPushButton, QTabWidget, QWidget

from workbench.state.document import ScanFile
from workbench.state.workspace import Workspace
from workbench.tabs.controls import (
    LettersAreShortcuts,
    column,
    new_action,
    new_button,
    new_label,
    row,
)
from workbench.tabs.explore.architecture import Architecture
from workbench.tabs.explore.browser import Browser
from workbench.tabs.explore.globe import GlobePanel
from workbench.tabs.explore.layer_panel import LayerPanel
from workbench.tabs.explore.level_bar import LevelBar
from workbench.tabs.explore.model_panel import ModelPanel, ScorePanel
from workbench.tabs.explore.pane_panel import PanePanel
from workbench.tabs.explore.prepare_panel import PreparePanel
from workbench.tabs.explore.spoil_panel import SpoilPanel
from workbench.tabs.explore.surface_panel import SurfacePanel
from workbench.tabs.explore.tool_bar import ToolBar
from workbench.tabs.tab import Menus, Tab, side_panel, stacked
from workbench.tabs.view import View
from workbench.viewer.renderer import Renderer

_SHAPES, _PREPARE, _MODEL, _SURFACE = range(4)
_NAME_WIDTH = 190


class ExploreTab(Tab):
    hints = (
        "Left-drag orbits, right-drag pans, the wheel zooms, F frames  ·  drag a ring or a cross"
    )
    view: View
    columns_given = Signal(ScanFile)

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__()
        self._session, self._comparison = session, _ = workspace.session, workspace.comparison
        self.view = view = View(workspace, renderer)
        self.browser, self.tool_bar = Browser(workspace.library), ToolBar(session, view)
        self.prepare_panel = PreparePanel(session, view, self.tool_bar)
        self.surface_panel = SurfacePanel(session, view, self.tool_bar)
        self.architecture, self.level_bar = Architecture(session), LevelBar(workspace, view)
        self.model_panel, self.score_panel = ModelPanel(session), ScorePanel(session)
        self.spoil_panel, self.layer_panel = SpoilPanel(session, view), LayerPanel(session)
        self.pane_panel, self.globe_panel = PanePanel(workspace), GlobePanel(workspace, view)
        self.pages = QTabWidget()
        self.pages.setObjectName("pages")
        self.pages.addTab(self.browser, "Shapes")
        self.pages.addTab(side_panel(self.prepare_panel), "Prepare")
        self.pages.addTab(side_panel(self.architecture), "Model")
        self.pages.addTab(side_panel(self.surface_panel), "Surface")
        turn_to = self.pages.setCurrentIndex
        self.browser.search_wanted.connect(partial(turn_to, _SHAPES))
        self.surface_panel.choice_offered.connect(partial(turn_to, _SURFACE))
        self._model = new_action(self, "The model's architecture", "F6", partial(turn_to, _MODEL))
        self.swap = new_action(
            self, "Back to the other document", "Ctrl+Tab", session.swap, icon="swap-horizontal"
        )
        self._swap_button, self._was_file = new_button(self.swap, "Back"), False

        self._ambiguous, self._question = "", QWidget(visible=False)
        self.columns = QLineEdit(placeholderText="names or numbers, such as: 2, 3, 4")
        again = QPushButton("Open")
        asking = row(new_label("The columns of x, y and z"), self.columns, again, spacing=8)
        column(self._question, asking, margin=8)
        for signal in (again.clicked, self.columns.returnPressed):
            signal.connect(self._open_with_columns)

        panels = self.model_panel, self.pane_panel, self.score_panel, self.spoil_panel
        self.lay_out(
            stacked(self.pages, self._swap_button, stretched=self.pages),
            stacked(self._question, self.tool_bar, view, self.level_bar, stretched=view),
            side_panel(*panels, self.layer_panel, self.globe_panel),
            widths=(295, 815, 330),
        )
        for box in self.findChildren(QAbstractSpinBox):
            LettersAreShortcuts(box)
        session.opened.connect(self._suit_the_document)
        session.retried.connect(lambda: self._question.hide())
        session.columns_needed.connect(self._ask_for_columns)
        self._suit_the_document()

    def set_comparing(self, comparing: bool) -> None:
        for panel in (self.pane_panel, self.globe_panel):
            panel.setVisible(comparing)
        for widget in (self.model_panel, self.score_panel, self.level_bar):
            widget.setVisible(not comparing)
        if comparing:
            self._session.show(selected=None, shows_grids=False)
        self._comparison.set_active(comparing)

    def menus(self) -> Menus:
        layers, compare = self.layer_panel, [*self.pane_panel.menu_actions, self.globe_panel.sweep]
        return {
            "&File": [[*self.model_panel.saving, *self.surface_panel.saving]],
            "&Shape": [self.browser.menu_actions, [self.swap]],
            "&Edit": [*self.tool_bar.edit_groups, *self.prepare_panel.edit_groups],
            "&Pose": self.prepare_panel.pose_groups,
            "&Complete": [
                *self.spoil_panel.menu_groups,
                self.model_panel.menu_actions,
                self.surface_panel.menu_actions,
            ],
            "&Layers": [layers.colourings.menu_actions, layers.menu_actions],
            "&View": [self.tool_bar.view_actions, self.level_bar.menu_actions, [self._model]],
        } | ({"P&anes": [compare]} if self._comparison.active else {})

    def _suit_the_document(self) -> None:
        aside, is_file = (
            self._session.aside,
            bool(self._session.sample and self._session.document.file),
        )
        self.swap.setEnabled(aside is not None)
        self._swap_button.setVisible(aside is not None)
        name = self.fontMetrics().elidedText(
            aside.document.name if aside else "", Qt.TextElideMode.ElideMiddle, _NAME_WIDTH
        )
        self.swap.setIconText(f"Back to {name}".replace("&", "&&"))
        if is_file != self._was_file and self.pages.currentIndex() != _MODEL:
            self.pages.setCurrentIndex(_PREPARE if is_file else _SHAPES)
        self._was_file = is_file

    def _ask_for_columns(self, path: str, question: str) -> None:
        self._ambiguous = path
        self._session.failed.emit(question)
        self._question.show()
        self.columns.setFocus()

    def _open_with_columns(self) -> None:
        text = self.columns.text()
        columns = tuple(text.split("," if "," in text else None))
        self.columns_given.emit(ScanFile(self._ambiguous, columns))
        self.view.setFocus()
