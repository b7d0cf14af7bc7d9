"""The strip under the view that steps through the decoder's levels."""

from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from workbench.state.outcome import INPUT
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_slider, row


class LevelBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._look = look = workspace.look
        self._explorer = workspace.explorer
        play = new_action(self, "Grow level by level", "G", look.play, icon="play")
        back = new_action(self, "One level back", "[ ,", lambda: look.go_to_stage(look.stage - 1))
        on = new_action(self, "One level on", "] .", lambda: look.go_to_stage(look.stage + 1))
        always = new_action(
            self,
            "Animate every new cut",
            "Shift+G",
            lambda: workspace.set_animates_cuts(not workspace.animates_cuts),
            checkable=True,
        )
        always.setChecked(workspace.animates_cuts)
        self.grids = new_action(
            self,
            "Show the input's grid beside the completed one",
            "V",
            lambda: look.show_grids(not look.shows_grids),
            icon="grid",
            checkable=True,
        )
        self.menu_actions = [play, back, on, always, self.grids]
        self._grids_button = new_button(self.grids, "Grids")
        self.threshold = new_slider("Show the vertices that weigh more than this", 1, 30)
        self.threshold.setFixedWidth(90)
        self.threshold.setValue(round(100 * look.grid_threshold))
        self.threshold.valueChanged.connect(lambda value: look.set_grid_threshold(value / 100))

        self.stages = QButtonGroup(self)
        self.stages.idClicked.connect(look.go_to_stage)
        self._stage_row = row()
        line = row(None, new_button(play, "Grow"), spacing=12)
        line.addLayout(self._stage_row)
        line.addLayout(row(self._grids_button, self.threshold, spacing=8))
        line.addStretch(1)
        column(self, line, margin=8)
        self._grids_button.hide()
        self.threshold.hide()
        look.layers_changed.connect(self._rebuild)
        look.changed.connect(self._refresh)
        self._rebuild()

    def _rebuild(self) -> None:
        for old in self.stages.buttons():
            self.stages.removeButton(old)
            old.deleteLater()
        for stage, name in enumerate([INPUT, *self._look.stages]):
            button = QPushButton(name.capitalize())
            button.setToolTip("Step with [ and ]")
            button.setMinimumWidth(56)
            button.setCheckable(True)
            self.stages.addButton(button, stage)
            self._stage_row.addWidget(button)
        self._refresh()

    def _refresh(self) -> None:
        self.stages.button(int(min(self._look.growth + 1, self._look.stage))).setChecked(True)
        outcome = self._explorer.outcome
        if outcome:
            has_grids = bool(outcome.completion.grids)
            self.grids.setEnabled(has_grids)
            self._grids_button.setVisible(has_grids)
            self.threshold.setVisible(has_grids)
        self.grids.setChecked(self._look.shows_grids)
