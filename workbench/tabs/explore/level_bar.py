"""The strip under the view that steps through the decoder's levels."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QWidget

from workbench.state.layers import INPUT
from workbench.state.look import stages_of
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_slider, new_toggle, row
from workbench.tabs.view import View


class LevelBar(QWidget):
    def __init__(self, workspace: Workspace, view: View) -> None:
        super().__init__()
        self._session, self._view = session, _ = workspace.session, view
        act, settings = partial(new_action, self), workspace.settings
        play = act("Grow level by level", "G", partial(session.go_to_stage, None, 0), icon="play")
        back = act("One level back", "[ ,", partial(self._step, -1))
        on = act("One level on", "] .", partial(self._step, 1))
        self._always = act("Animate every new cut", "Shift+G", lambda: None, checkable=True)
        self._always.setChecked(settings.value("view/animate", True, type=bool))
        self._always.toggled.connect(partial(settings.setValue, "view/animate"))
        self.grids = act(
            "Show the input's grid beside the completed one",
            "V",
            lambda: session.show(shows_grids=not session.look.shows_grids, selected=None),
            icon="grid",
            checkable=True,
        )
        self.menu_actions = [play, back, on, self._always, self.grids]
        self._grids_button = new_button(self.grids, "Grids")
        self.threshold = new_slider("Show the vertices that weigh more than this", 1, 30, 5)
        self.threshold.setFixedWidth(90)
        self.threshold.valueChanged.connect(self._set_threshold)
        self.stages, self._stage_row = QButtonGroup(self), row()
        self.stages.idClicked.connect(lambda stage: session.go_to_stage(stage))
        line = row(None, new_button(play, "Grow"), spacing=12)
        line.addLayout(self._stage_row)
        line.addLayout(row(self._grids_button, self.threshold, spacing=8))
        line.addStretch(1)
        column(self, line, margin=6)
        session.changed.connect(self._refresh)
        session.cut_completed.connect(self._animate)
        view.grew.connect(self._refresh)
        self._refresh()

    def _step(self, by: int) -> None:
        self._session.go_to_stage(self._session.look.stage_in(self._session.layers) + by)

    def _set_threshold(self, value: int) -> None:
        if value != round(100 * self._session.look.grid_threshold):
            self._session.show(grid_threshold=value / 100, shows_grids=True)

    def _animate(self) -> None:
        session = self._session
        if session.look.stage == 0:  # or the user would see no answer to the click
            session.show(session.look.at_stage(None, session.layers))
        if self._always.isChecked() and session.document.is_crop and self.isVisible():
            self._view.grow()

    def _refresh(self) -> None:
        look, layers, result = self._session.look, self._session.layers, self._session.result
        if result is None and self.stages.buttons():  # the next is on its way
            return
        names = [name.capitalize() for name in (INPUT, *stages_of(layers))]
        if names != [button.text() for button in self.stages.buttons()]:
            for old in self.stages.buttons():
                self.stages.removeButton(old)
                old.deleteLater()
            for stage, name in enumerate(names):
                button = new_toggle(name, "Step with [ and ]")
                self.stages.addButton(button, stage)
                self._stage_row.addWidget(button)
        self.stages.button(int(min(self._view.growth + 1, look.stage_in(layers)))).setChecked(True)
        has_grids = bool(result and result.completion and result.completion.grids)
        self.grids.setEnabled(has_grids)
        self.grids.setChecked(look.shows_grids)
        self._grids_button.setVisible(has_grids)
        self.threshold.setVisible(has_grids)
        self.threshold.setValue(round(100 * look.grid_threshold))
