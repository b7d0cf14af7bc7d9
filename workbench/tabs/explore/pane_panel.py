"""Choosing what each pane of a comparison shows."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.state.drawing import MAX_PANES, MIN_PANES, Pane
from workbench.state.layers import INPUT, TRUTH
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_choice, new_label, row
from workbench.tabs.dialogs import ask_for_results
from workbench.tabs.model_box import ModelBox


class PanePanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._comparison = comparison = workspace.comparison
        self._session, act = workspace.session, partial(new_action, self)
        self.rows = [(ModelBox(), new_choice("Its answer, or a level")) for _ in range(MAX_PANES)]
        for number, (models, levels) in enumerate(self.rows):
            models.chosen.connect(partial(self._choose, number))
            levels.activated.connect(partial(self._choose, number))
            levels.setFixedWidth(90)
        self._add = act("Add a pane", "Ctrl++ Ctrl+=", self._add_pane, icon="plus")
        self._remove = act("Remove the last pane", "Ctrl+-", self._remove_pane, icon="minus")
        self._levels = act(
            "The first model's levels side by side", "Shift+V", comparison.show_levels
        )
        results = act(
            "Add a folder of results…",
            "Ctrl+Shift+K",
            self._add_results,
            icon="folder-plus-outline",
        )
        self.menu_actions = [self._add, self._remove, results, self._levels]
        buttons = new_button(self._levels, "Levels"), *map(new_button, self.menu_actions[:3])
        heading = row(new_label("PANES", "heading"), None, *buttons)
        column(self, heading, *(row(*boxes) for boxes in self.rows))
        comparison.changed.connect(self._refresh)
        self._session.opened.connect(self._refresh)

    def _offered(self) -> dict[str, Pane]:
        bare = {name: Pane(level=name) for name in (INPUT, TRUTH)}
        sources = (*self._session.shelf.models, *self._session.shelf.results)
        return bare | {source: Pane(source) for source in sources}

    def _choose(self, number: int, model_or_level: str | int) -> None:
        panes = list(self._comparison.panes)
        if isinstance(model_or_level, str):
            panes[number] = self._offered().get(model_or_level, Pane(model_or_level))
        else:
            panes[number] = Pane(panes[number].model, self.rows[number][1].currentData())
        self._comparison.set_panes(*panes)

    def _add_pane(self) -> None:
        panes = self._comparison.panes
        self._comparison.set_panes(
            *panes, next(p for p in self._offered().values() if p not in panes)
        )

    def _add_results(self) -> None:
        if folder := ask_for_results(self):
            self._session.add_results(folder)
            panes = self._comparison.panes
            models = [pane for pane in panes if pane.level != TRUTH]
            truth = [pane for pane in panes if pane.level == TRUTH]
            self._comparison.set_panes(*models[: MAX_PANES - len(truth) - 1], Pane(folder), *truth)

    def _remove_pane(self) -> None:
        self._comparison.set_panes(*self._comparison.panes[:-1])

    def _refresh(self) -> None:
        comparison, panes = self._comparison, self._comparison.panes
        for number, (models, levels) in enumerate(self.rows):
            models.setVisible(number < len(panes))
            levels.setVisible(number < len(panes) and bool(panes[number].model))
        for pane, (models, levels) in zip(panes, self.rows, strict=False):
            models.offer(list(self._offered()), pane.model or pane.title)
            levels.clear()
            for level in (None, *comparison.levels_of(pane.model)):
                levels.addItem(level or "answer", level)
            levels.setCurrentText(pane.level or "answer")
        self._add.setEnabled(len(panes) < MAX_PANES)
        self._remove.setEnabled(len(panes) > MIN_PANES)
        self._levels.setEnabled(len(comparison.levels_of(comparison.first_model)) >= MIN_PANES)
