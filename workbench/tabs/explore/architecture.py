"""A diagram of the open model, whose stages show themselves in the view."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QWidget

from pfnet_core.models.completion import Stage
from workbench.processes.worker import Job
from workbench.state.document import short_name
from workbench.state.jobs import completing
from workbench.state.layers import scale_layer
from workbench.state.look import stages_of
from workbench.state.result import ModelChoice
from workbench.state.session import Session
from workbench.tabs.controls import column, new_label, new_toggle

_INVITATION = "Click a stage to see it. With Inspect, click a new point to see what decided it."


class Architecture(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.buttons = session, QButtonGroup(self)
        self._stages: list[Stage] = []
        self._model: ModelChoice | None = None
        self._title, self.about = new_label(role="title"), new_label(_INVITATION, wrap=True)
        self._diagram = QWidget()
        self._layout = column(self, self._title, self._diagram, self.about)
        self.buttons.idClicked.connect(self._show_stage)
        session.changed.connect(self._follow_model)

    def showEvent(self, event: object) -> None:
        self._follow_model()

    def _follow_model(self) -> None:
        result = self._session.result
        if result and result.request.model != self._model and self.isVisible():
            self._model = model = result.request.model
            work, draw = partial(completing.stages, model), partial(self._draw, model.source)
            self._session.worker.submit(Job(work, draw, self._session.failed.emit), self)

    def _draw(self, model: str, stages: list[Stage]) -> None:
        self._stages, old, self._diagram = stages, self._diagram, QWidget()
        self._title.setText(short_name(model))
        self.about.setText(_INVITATION)
        stack = column(self._diagram)
        stack.setSpacing(0)
        for button in self.buttons.buttons():
            self.buttons.removeButton(button)
        for number, stage in enumerate(stages):
            size = " × ".join(f"{each:,}" for each in stage.shape)
            name = stage.name + f", {stage.layers} layers" * (stage.layers > 1)
            weight = f" · {stage.parameters / 1000:,.0f}k weights" * bool(stage.parameters)
            button = new_toggle(f"{name}\n{size}{weight}", stage.about)
            self.buttons.addButton(button, number)
            if number:
                link = new_label("+" if stage.parallel else "↓", "faint")
                stack.addWidget(link, alignment=Qt.AlignmentFlag.AlignHCenter)
            stack.addWidget(button)
        self._layout.replaceWidget(old, self._diagram)
        old.deleteLater()

    def _show_stage(self, number: int) -> None:
        session, stage = self._session, self._stages[number]
        names, look = stages_of(session.layers), session.look
        self.about.setText(stage.about)
        for name in filter(lambda name: name.startswith("scale "), session.layers):
            shown = isinstance(stage.shows, int) and name == scale_layer(stage.shows)
            look = look.restyled(name, visible=shown)
        depth = names.index(stage.shows) + 1 if stage.shows in names else 0
        session.show(look, selected=None)
        session.go_to_stage(depth, max(depth - 1, 0))
        session.show(shows_grids=stage.shows == "grids")
