"""The pieces of state, joined up."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from psygnal import Signal, SignalInstance

from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.comparison import Comparison, ViewpointMap
from workbench.state.document import ShapeName
from workbench.state.evaluator import Evaluator
from workbench.state.library import Library, Settings
from workbench.state.saved import Orbit, SavedScene, Showing
from workbench.state.session import Session
from workbench.state.train.runs import Runs

_RECENT_FILES = 8


class Workspace:
    said = Signal(str)
    failed = Signal(str)
    drawing = Signal(str)
    """How far a figure has come, or nothing once none is being drawn."""
    explore_wanted = Signal()
    recent_files_changed = Signal()

    def __init__(self, settings: Settings, model: str | None, device: str) -> None:
        """Without `model`, each document starts with the one that suits it."""
        self.settings, self.library = settings, Library(settings)
        self.session = session = Session(self.library.reader, model, device)
        self.comparison, self.viewpoints = Comparison(session), ViewpointMap(session)
        self.evaluator, self.runs = Evaluator(self.library, session), Runs(settings)
        self.chores = Worker("file writing")
        self.figures = Worker("figure drawing", Priority.BACKGROUND)
        self._offered: ShapeName | None = None
        self.library.chosen.connect(session.open_source)
        self.library.offered.connect(self._open_unless_taken)
        session.opened.connect(self._remember_document)
        session.failed.connect(self._open_unless_taken)
        session.said.connect(self.said.emit)
        for part in (session, self.library, self.viewpoints, self.evaluator, self.runs):
            part.failed.connect(self.failed.emit)

    @property
    def recent_files(self) -> list[str]:
        return self.settings.value("files/recent", [], type=list)

    def remember_file(self, path: str) -> None:
        files = dict.fromkeys([str(Path(path).resolve()), *self.recent_files])
        self.settings.setValue("files/recent", list(files)[:_RECENT_FILES])
        self.recent_files_changed.emit()

    def capture(self, showing: Showing, camera: Orbit) -> SavedScene | None:
        if (work := self.session.work) is None:
            return None
        work = replace(work, panes=self.comparison.panes) if showing == "compare" else work
        scoring = self.evaluator.scoring if showing == "evaluate" else None
        plate = self.evaluator.plate
        return SavedScene(
            showing=showing,
            camera=camera,
            work=work,
            aside=self.session.aside,
            scoring=scoring,
            plate=plate if scoring and plate and plate.rows else None,
        )

    def restore(self, scene: SavedScene) -> None:
        """The tab and the camera are the window's to restore."""
        show = partial(self.session.open, scene.work, scene.aside, keeps_camera=True)
        sources = [each.document.source for each in (scene.work, scene.aside) if each]
        shape = next((each for each in sources if isinstance(each, ShapeName)), None)

        def with_its_data() -> None:
            if shape is sources[0]:
                show()
            if scene.scoring:
                self.evaluator.start(scene.scoring, scene.plate)

        if shape is not sources[0]:
            show()
        if shape or self.library.dataset is None:
            self.library.open(shape.data if shape else None, with_its_data)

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
        self.evaluator.cancel()
        for worker in (self.chores, self.figures, self.session.worker):
            worker.stop()
        self.library.shut_down()
        self.runs.shut_down()

    def _open_unless_taken(self) -> None:
        """Rather than an empty window. A shape that fails is not tried again."""
        shape, session = self.library.current, self.session
        if shape and shape != self._offered and not (session.sample or session.doing):
            self._offered = shape
            session.open_source(shape)

    def _remember_document(self) -> None:
        if isinstance(source := self.session.document.source, ShapeName):
            self.library.point_at(source)
        else:
            self.remember_file(source.path)
