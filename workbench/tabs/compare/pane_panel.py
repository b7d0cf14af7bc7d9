"""Choosing each pane's model and level."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.state.compare.panes import MAX_PANES, MIN_PANES, Pane
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_choice, new_label, row
from workbench.tabs.model_box import ModelBox


class PanePanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._comparison, self._explorer = workspace.comparison, workspace.explorer
        self.rows = [
            (ModelBox(), new_choice("Its result, or one of its levels")) for _ in range(MAX_PANES)
        ]
        for number, (models, levels) in enumerate(self.rows):
            models.chosen.connect(partial(self._choose_model, number))
            levels.activated.connect(partial(self._choose_level, number))
            levels.setFixedWidth(90)
        self._add = new_action(self, "Add a pane", "Ctrl++ Ctrl+=", self._add_pane, icon="plus")
        self._remove = new_action(
            self,
            "Remove the last pane",
            "Ctrl+-",
            lambda: self._comparison.set_panes(self._comparison.panes[:-1]),
            icon="minus",
        )
        self._levels = new_action(
            self, "Show the first model's levels side by side", "V", self._comparison.show_levels
        )
        self.menu_actions = [self._add, self._remove, self._levels]
        heading = row(
            new_label("PANES", "heading"),
            None,
            new_button(self._levels, "Levels"),
            *map(new_button, self.menu_actions[:2]),
        )
        column(self, heading, *(row(*boxes) for boxes in self.rows))
        for signal in (self._comparison.changed, self._explorer.model_changed):
            signal.connect(self._refresh)

    def _choose_model(self, number: int, model: str) -> None:
        self._comparison.change_pane(number, Pane(model))

    def _choose_level(self, number: int, _: int) -> None:
        self._comparison.change_pane(
            number, Pane(self._comparison.panes[number].model, self.rows[number][1].currentData())
        )

    def _add_pane(self) -> None:
        panes, known = self._comparison.panes, self._explorer.known_models
        unused = (model for model in known if Pane(model) not in panes)
        self._comparison.set_panes([*panes, Pane(next(unused, known[0]))])

    def _refresh(self) -> None:
        panes = self._comparison.panes
        for number, (models, levels) in enumerate(self.rows):
            for box in (models, levels):
                box.setVisible(number < len(panes))
        for pane, (models, levels) in zip(panes, self.rows, strict=False):
            models.offer(self._explorer.known_models, pane.model)
            levels.clear()
            for level in (None, *self._comparison.levels_of(pane.model)):
                levels.addItem(level or "result", level)
            levels.setCurrentText(pane.level or "result")
        self._add.setEnabled(len(panes) < MAX_PANES)
        self._remove.setEnabled(len(panes) > MIN_PANES)
        self._levels.setEnabled(len(self._comparison.levels_of(panes[0].model)) >= MIN_PANES)
