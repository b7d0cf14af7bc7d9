"""The File menu: opening whatever a path holds, scenes, and figures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from pfnet_core.formats import READABLE
from pfnet_core.storage.run_folder import RunFolder
from workbench.figures.export import write_figure
from workbench.processes.child import report_progress
from workbench.processes.worker import Job
from workbench.state.document import ScanFile
from workbench.state.saved import Orbit, SavedScene, read_scene, write_scene
from workbench.tabs.controls import new_action
from workbench.tabs.dialogs import WEIGHTS, ask_for_file, ask_where_to_save, confirm_discarding
from workbench.tabs.figure_dialog import FigureDialog
from workbench.viewer.camera import Camera

if TYPE_CHECKING:
    from workbench.window import MainWindow


class Files(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._recent = QMenu("Open recent", window)
        self._workspace.recent_files_changed.connect(self._list_recent)
        window.explore.columns_given.connect(self._open_scan)
        self._list_recent()
        self.opening: list[QAction] = [
            new_action(
                self, "Open a scan or scene…", QKeySequence.StandardKey.Open, self._ask_and_open
            ),
            self._recent.menuAction(),
        ]
        self.saving = [
            new_action(self, "Save the scene…", "Ctrl+Shift+S", self._ask_and_save),
            new_action(self, "Export a figure…", "Ctrl+E", self._export_figure),
        ]

    def open(self, name: str | None) -> None:
        """A scene, a scan, weights, a run or a data set. Without a name, the last data set."""
        workspace, path = self._workspace, Path(name or "").expanduser()
        suffix = "" if path.is_dir() else path.suffix.lower()
        self._window.banner.hide()
        if suffix == ".json":
            job = Job(partial(read_scene, path), partial(self._show_scene, path), self._not_opened)
            workspace.chores.submit(job, key="scene")
            return
        if suffix in READABLE:
            self._open_scan(ScanFile(str(path.absolute())))
        elif suffix in WEIGHTS:
            workspace.session.choose_model(str(path))
        elif name and RunFolder(path).plan_file.exists():
            self._window.show_tab("train")
            workspace.runs.add(path.absolute())
        else:
            self._window.show_document()
            workspace.session.warm_up()
            workspace.library.open(name)
            return
        self._ensure_data()

    def may_drop_the_scan(self, again: Callable[[], object]) -> bool:
        """If the user saves its edits first, it may not yet, and `again` is called afterwards."""
        session, text = self._workspace.session, "The scan has edits that are not saved."
        if not session.has_unsaved_edits:
            return True
        if not session.document.file:
            return confirm_discarding(self._window, f"{text} To save them, go back to it first.")
        save = partial(self._window.explore.model_panel.save_points, then=again)
        return confirm_discarding(self._window, text, None if session.doing else save)

    def scene(self) -> SavedScene | None:
        """What is on screen. Where that is no scene, it says why."""
        window = self._window
        showing = "explore" if window.showing == "train" else window.showing
        camera = (window.current_tab if showing == "evaluate" else window.explore).view.camera
        orbit = Orbit(camera.yaw, camera.pitch, camera.distance, camera.target, camera.orthographic)
        if (scene := self._workspace.capture(showing, orbit)) is None:
            self._workspace.failed.emit("The scene has nothing to show yet.")
        return scene

    def save_scene(self, target: Path) -> None:
        session = self._workspace.session
        edits = session.file_edits

        def saved() -> None:
            session.saved_edits = edits
            self._workspace.remember_file(str(target))

        if scene := self.scene():
            self._workspace.write(target, partial(write_scene, scene, target), saved)

    def _open_scan(self, file: ScanFile) -> None:
        if self.may_drop_the_scan(partial(self._open_scan, file)):
            self._window.show_document()
            self._workspace.session.open_source(file)

    def _show_scene(self, path: Path, result: tuple[SavedScene, list[str]]) -> None:
        scene, changes = result
        has_file = any(each and each.document.file for each in (scene.work, scene.aside))
        if has_file and not self.may_drop_the_scan(partial(self.open, str(path))):
            return
        self._window.show_tab(scene.showing).view.set_camera(Camera(**vars(scene.camera)))
        self._workspace.restore(scene)
        self._workspace.remember_file(str(path))
        if changes:
            self._workspace.failed.emit(" ".join(changes))

    def _not_opened(self, reason: str) -> None:
        self._workspace.failed.emit(reason)
        self._ensure_data()

    def _ensure_data(self) -> None:
        if self._workspace.library.dataset is None:
            self._workspace.library.open()

    def _ask_and_open(self) -> None:
        folder = Path(next(iter(self._workspace.recent_files), "")).parent
        if path := ask_for_file(self._window, "Open a scan or scene", folder, (*READABLE, ".json")):
            self.open(path)

    def _ask_and_save(self) -> None:
        if self.scene() and (
            target := ask_where_to_save(
                self._window, "Save the scene", Path("scene.json"), (".json",)
            )
        ):
            self.save_scene(target)

    def _export_figure(self) -> None:
        if (scene := self.scene()) is None:
            return
        dialog = FigureDialog(
            self._window, self._workspace.library, of_file=bool(scene.work.document.file)
        )
        if not dialog.exec():
            return
        figure = dialog.figure
        suggested = Path("figure").with_suffix(figure.suffixes[0])
        if target := ask_where_to_save(self._window, "Export a figure", suggested, figure.suffixes):
            device = self._workspace.session.device
            work = partial(write_figure, scene, figure, target, device, report_progress)
            self._workspace.draw_figure(target, work)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._workspace.recent_files:
            self._recent.addAction(path.replace("&", "&&"), partial(self.open, path))
        self._recent.setEnabled(not self._recent.isEmpty())
