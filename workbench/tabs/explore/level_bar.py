"""The strip under the view that steps through the decoder's levels."""

from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from workbench.state.appearance import INPUT
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, row


class LevelBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._look = look = workspace.look
        play = new_action(self, "Grow level by level", "G", look.play, icon="play")
        back = new_action(self, "One level back", "[ ,", lambda: look.go_to_stage(look.stage - 1))
        on = new_action(self, "One level on", "] .", lambda: look.go_to_stage(look.stage + 1))
        always = new_action(
            self,
            "Animate every new cut",
            "",
            lambda: workspace.set_animates_cuts(not workspace.animates_cuts),
            checkable=True,
        )
        always.setChecked(workspace.animates_cuts)
        self.menu_actions = [play, back, on, always]

        self.stages = QButtonGroup(self)
        self.stages.idClicked.connect(look.go_to_stage)
        self._stage_row = row()
        line = row(None, new_button(play, "Grow"), spacing=16)
        line.addLayout(self._stage_row)
        line.addStretch(1)
        column(self, line, margin=8)
        look.layers_changed.connect(self._rebuild)
        look.changed.connect(self._refresh)
        self._rebuild()

    def _rebuild(self) -> None:
        for old in self.stages.buttons():
            self.stages.removeButton(old)
            old.deleteLater()
        for stage, name in enumerate([INPUT, *self._look.levels]):
            button = QPushButton(name.capitalize())
            button.setToolTip("Step with [ and ]")
            button.setMinimumWidth(64)
            button.setCheckable(True)
            self.stages.addButton(button, stage)
            self._stage_row.addWidget(button)
        self._refresh()

    def _refresh(self) -> None:
        self.stages.button(int(min(self._look.growth + 1, self._look.stage))).setChecked(True)
