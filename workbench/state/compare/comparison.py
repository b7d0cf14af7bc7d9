"""Several models' answers to the explorer's shape and cut."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from pfnet_core.datasets import Shape
from workbench.processes.worker import Job
from workbench.state.appearance import Appearance
from workbench.state.compare import jobs
from workbench.state.compare.panes import MAX_PANES, MIN_PANES, Pane
from workbench.state.explorer import Explorer
from workbench.state.outcome import Outcome


class Comparison(QObject):
    panes_changed = Signal()
    changed = Signal()

    def __init__(self, explorer: Explorer, look: Appearance) -> None:
        super().__init__()
        self.panes = [Pane(name) for name in explorer.known_models[:MAX_PANES]]
        self.outcomes: dict[str, Outcome | str] = {}
        """By model: its answer, or why it gave none."""
        self._explorer, self._look, self._watched = explorer, look, False
        explorer.shape_changed.connect(self.outcomes.clear)
        explorer.question_changed.connect(self._ask)
        explorer.model_chosen.connect(self._ask)
        look.colouring_changed.connect(self._ask)

    def watch(self, watched: bool) -> None:
        """Nothing is computed while nobody looks."""
        self._watched = watched
        self._ask()

    def set_panes(self, panes: list[Pane]) -> None:
        if MIN_PANES <= len(panes) <= MAX_PANES:
            self.panes = panes
            self.panes_changed.emit()
            self._ask()

    def change_pane(self, number: int, pane: Pane) -> None:
        self.set_panes([pane if n == number else old for n, old in enumerate(self.panes)])

    def levels_of(self, model: str) -> list[str]:
        outcome = self.outcomes.get(model)
        return list(outcome.completion.levels) if isinstance(outcome, Outcome) else []

    def show_levels(self) -> None:
        """Those of the first pane's model, side by side."""
        model = self.panes[0].model
        self.set_panes([Pane(model, level) for level in self.levels_of(model)[-MAX_PANES:]])

    def _ask(self) -> None:
        shape = self._explorer.shape
        if self._watched and shape:
            models = dict.fromkeys(pane.model for pane in self.panes)
            requests = [self._explorer.request_for(model) for model in models]
            done = partial(self._take, shape)
            job = Job(
                partial(jobs.complete_each, requests),
                done,
                lambda why: done(dict.fromkeys(models, why)),
            )
            self._explorer.worker.submit(job, key=self)
        self.changed.emit()

    def _take(self, shape: Shape, outcomes: dict[str, Outcome | str]) -> None:
        if shape is self._explorer.shape:
            self.outcomes.clear()
            self.outcomes.update(outcomes)
            self.changed.emit()
