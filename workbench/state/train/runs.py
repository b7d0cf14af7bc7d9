"""The runs that the window knows. Each trains in a process that outlives the window."""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from platformdirs import user_data_path
from psygnal import Signal

from pfnet_core.errors import PFNetError, explain
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.training.config import Options
from pfnet_core.training.progress import Status
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state import palette
from workbench.state.library import Settings
from workbench.state.train.jobs import RunView, look_at

_DETACHED = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""On Windows, a hidden console of its own. With none, a venv's launcher would open one."""


class Runs:
    changed = Signal()
    failed = Signal(str)

    def __init__(self, settings: Settings) -> None:
        self.views: dict[Path, RunView] = {}
        self.current: Path | None = None
        self.overlaid: set[Path] = set()
        self.reader = Worker("run reading")
        self.checker = Worker("form checking")
        self._settings = settings
        self._launched: dict[Path, subprocess.Popen[bytes]] = {}

    @property
    def paths(self) -> list[Path]:
        """The newest first."""
        return list(map(Path, self._settings.value("train/runs", [], type=list)))

    @property
    def view(self) -> RunView | None:
        return self.views.get(self.current) if self.current else None

    def unused_folder(self) -> Path:
        """Beside the last run, or at first among the user's data."""
        usual = user_data_path("pfnet-workbench", False) / "runs"
        parent = Path(str(self._settings.value("train/parent", usual)))
        folders = (parent / f"run-{number}" for number in range(1, sys.maxsize))
        return next(folder for folder in folders if not folder.exists())

    def colour_of(self, path: Path) -> str:
        """Counted from the oldest, so that a new run changes no other's."""
        return palette.RUNS[list(self.views)[::-1].index(path) % len(palette.RUNS)]

    def state_of(self, path: Path) -> str:
        view, process = self.views[path], self._launched.get(path)
        status = view.progress.status if view.progress else Status.STOPPED
        if status is not Status.STOPPED:
            return status.value
        if process and process.poll() is None:
            return "starting"
        if view.failure:
            return "failed"
        said_goodbye = view.messages.rstrip().rpartition("\n")[2].startswith("Stopped")
        return "stopped" if said_goodbye or not view.messages else "interrupted"

    def choose(self, path: Path) -> None:
        self.current = path
        self.changed.emit()

    def overlay(self, path: Path, shown: bool) -> None:
        (self.overlaid.add if shown else self.overlaid.discard)(path)
        self.changed.emit()

    def add(self, path: Path) -> None:
        """A run from elsewhere."""
        try:
            RunFolder(path).check_is_run()
        except PFNetError as error:
            self.failed.emit(str(error))
        else:
            self._remember(path)

    def forget(self, path: Path) -> None:
        """Its folder stays."""
        self._settings.setValue("train/runs", [str(each) for each in self.paths if each != path])
        self._take(list(self.views.values()))

    def start(self, options: Options) -> None:
        self._settings.setValue("train/parent", str(options.out.parent))
        self._launch(options.out, options.arguments())

    def resume(self, path: Path, moved: Sequence[str] = ()) -> None:
        """`moved` are the absolute paths of the data sets that are no longer where they were."""
        self._launch(path, [f"--resume={path}", *(["--data", *moved] if moved else [])])

    def stop(self, path: Path) -> None:
        try:
            if RunFolder(path).is_training():
                RunFolder(path).stop_file.touch()
            elif process := self._launched.get(path):  # it has taken no step that could be lost
                process.terminate()
        except OSError as error:
            self.failed.emit(explain(error))
        self.poll()

    def shut_down(self) -> None:
        self.reader.stop()
        self.checker.stop()

    def _launch(self, path: Path, arguments: list[str]) -> None:
        try:
            path.mkdir(parents=True, exist_ok=True)
            with RunFolder(path).messages_file.open("ab") as messages:
                self._launched[path] = subprocess.Popen(
                    [sys.executable, "-X", "utf8", "-P", "-m", "pfnet_core", "train", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=messages,
                    start_new_session=True,
                    creationflags=_DETACHED,
                )
            Priority.BACKGROUND.give_to(self._launched[path].pid)
        except OSError as error:
            self.failed.emit(explain(error))
        else:
            self._remember(path)

    def _remember(self, path: Path) -> None:
        self._settings.setValue("train/runs", list(map(str, dict.fromkeys([path, *self.paths]))))
        self.views = {path: self.views.get(path) or RunView(RunFolder(path))} | self.views
        self.choose(path)
        self.poll()

    def poll(self) -> None:
        paths = self.paths

        def take_if_current(views: list[RunView]) -> None:
            if paths == self.paths:
                self._take(views)

        self.reader.submit(Job(partial(look_at, paths), take_if_current, self.failed.emit), "poll")

    def _take(self, views: list[RunView]) -> None:
        self.views = {view.folder.path: view for view in views if view.folder.path in self.paths}
        if self.current not in self.views:
            self.current = next(iter(self.views), None)
        self.changed.emit()
