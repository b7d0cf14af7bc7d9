"""The pieces of state, joined up."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QObject, QSettings, Signal, SignalInstance

from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.appearance import Appearance, Look
from workbench.state.compare.comparison import Comparison
from workbench.state.compare.evaluator import Evaluator
from workbench.state.compare.viewpoints import ViewpointMap
from workbench.state.explorer import Explorer, Named
from workbench.state.library import Library
from workbench.state.scan.session import ScanSession
from workbench.state.train.runs import Runs

_RECENT_FILES = 8


class Workspace(QObject):
    changed = Signal()
    """The explorer's picture is out of date."""
    said = Signal(str)
    failed = Signal(str)
    """Of what belongs to no one tab."""
    drawing = Signal(str)
    """How far a figure has come, or nothing once none is being drawn."""
    explorer_wanted = Signal()
    recent_files_changed = Signal()

    def __init__(self, settings: QSettings, model: str | None, device: str) -> None:
        """Without `model`, each tab starts with its own default."""
        super().__init__()
        self.library = Library(settings)
        self.explorer = Explorer(model or DEFAULT_MODEL, device)
        self.look = Appearance()
        self.comparison = Comparison(self.explorer, self.look)
        self.viewpoints = ViewpointMap(self.explorer)
        self.evaluator = Evaluator(self.library, self.explorer)
        self.scan = ScanSession(device, model or SCAN_MODEL)
        self.runs = Runs(settings)
        self.awaited_look: tuple[Named, Look] | None = None
        """A scene's, until its shape has an outcome with the layers that it styles."""
        self.chores = Worker("file writing")
        self.figures = Worker("figure drawing", Priority.BACKGROUND)
        self._settings = settings
        self.library.shape_arrived.connect(self.explorer.show_shape)
        self.explorer.outcome_changed.connect(self._take_outcome)
        self.explorer.fresh_cut_completed.connect(self._animate)
        self.look.colouring_changed.connect(self._ask_for_parts)
        self.look.changed.connect(self.changed)
        self.scan.opened.connect(self.remember_file)
        self.scan.said.connect(self.said)

    @property
    def animates_cuts(self) -> bool:
        return bool(self._settings.value("view/animate", True, type=bool))

    def set_animates_cuts(self, animates: bool) -> None:
        self._settings.setValue("view/animate", animates)

    @property
    def recent_files(self) -> list[str]:
        return cast(list[str], self._settings.value("files/recent", [], type=list))

    def remember_file(self, path: str) -> None:
        files = dict.fromkeys([str(Path(path).resolve()), *self.recent_files])
        self._settings.setValue("files/recent", list(files)[:_RECENT_FILES])
        self.recent_files_changed.emit()

    def write(
        self, target: Path, work: Callable[[], Any], then: Callable[[], None] | None = None
    ) -> None:
        """Have `work` write `target` in another process, and say how that went."""

        def done(_: object) -> None:
            self.said.emit(f"Wrote {target}.")
            if then:
                then()

        self.said.emit(f"Writing {target}…")
        self.chores.submit(Job(work, done, self.failed.emit), key=target)

    def draw_figure(self, target: Path, work: Callable[[], Any]) -> None:
        """As `write`, for work that is slow and reports the frames that it has drawn."""

        def end(tell: SignalInstance, text: str) -> None:
            self.drawing.emit("Drawing…" * self.figures.busy)
            tell.emit(text)

        def progress(frames: int) -> None:
            self.drawing.emit(f"Drawing {target.name}, frame {frames + 1}…")

        job = Job(
            work, lambda _: end(self.said, f"Wrote {target}."), partial(end, self.failed), progress
        )
        self.figures.submit(job, key=target)
        progress(0)

    def cancel_figures(self) -> None:
        self.figures.stop()
        self.drawing.emit("")

    def shut_down(self) -> None:
        self.look.finish_growing()
        self.evaluator.cancel()
        self.chores.stop()
        self.figures.stop()
        for part in (self.library, self.explorer, self.scan, self.runs):
            part.shut_down()

    def _take_outcome(self) -> None:
        outcome, self.look.selected = self.explorer.outcome, None
        if outcome is None:  # another shape or model, with other parts
            self.look.isolated_part = None
        else:
            self.look.declare_layers(outcome)
            entry = outcome.request.shape.entry
            if (
                self.awaited_look
                and self.awaited_look[0].id == entry.id
                and not self.explorer.expecting
            ):
                self.look.restore(self.awaited_look[1], outcome)
                self.awaited_look = None
        self.look.finish_growing()

    def _ask_for_parts(self) -> None:
        self.explorer.want_parts(self.look.colouring.by_part)

    def _animate(self) -> None:
        if self.animates_cuts and not self.look.shows_grids:
            # With every level hidden, the user would see no answer to the click.
            (self.look.grow if self.look.stage else self.look.play)()
