"""The File menu: opening whatever a path holds, scenes, and figures."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu

from pfnet_core.errors import PFNetError
from pfnet_core.formats import READABLE
from pfnet_core.storage.run_folder import RunFolder
from workbench.figures.export import write_figure
from workbench.processes.child import report_progress
from workbench.processes.worker import Job
from workbench.state.restoring import capture, restore
from workbench.state.saved import Orbit, SavedScene, read_scene, write_scene
from workbench.state.scan.setup import ScanFile
from workbench.tabs.compare.tab import CompareTab
from workbench.tabs.controls import new_action
from workbench.tabs.dialogs import ask_where_to_save, confirm_discarding
from workbench.tabs.explore.tab import ExploreTab
from workbench.tabs.figure_dialog import FigureDialog
from workbench.tabs.scan.tab import ScanTab
from workbench.tabs.train.tab import TrainTab
from workbench.viewer.camera import Camera

if TYPE_CHECKING:
    from workbench.window import MainWindow

_WEIGHTS = (".safetensors", ".pth", ".pt")


class Files(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._recent = QMenu("Open recent", window)
        self._workspace.recent_files_changed.connect(self._list_recent)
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
            if self.may_drop_the_scan():
                self._window.show_tab(ScanTab)
                workspace.scan.open(ScanFile(str(path.absolute())))
        elif suffix in _WEIGHTS:
            workspace.explorer.choose_model(str(path))
        elif name and RunFolder(path).plan_file.exists():
            self._window.show_tab(TrainTab)
            workspace.runs.add(path.absolute())
        else:
            self._window.show_tab(ExploreTab)
            workspace.library.open(name)
            return
        self._ensure_data()

    def may_drop_the_scan(self) -> bool:
        text = "The scan has edits that are not saved. Discard them?"
        return not self._workspace.scan.has_unsaved_edits or confirm_discarding(self._window, text)

    def scene(self) -> SavedScene | None:
        """What is on screen. Where that is no scene, it says why."""
        tab = self._window.current_tab
        if tab.showing is None:
            tab = self._window.explore
        camera = tab.view.camera
        try:
            return capture(
                self._workspace,
                tab.showing or "explore",
                Orbit(camera.yaw, camera.pitch, camera.distance, camera.target),
            )
        except PFNetError as error:
            self._workspace.failed.emit(str(error))
            return None

    def save_scene(self, target: Path) -> None:
        scan, edits = self._workspace.scan, self._workspace.scan.setup.edits

        def saved() -> None:
            scan.saved_edits = edits
            self._workspace.remember_file(str(target))

        if scene := self.scene():
            self._workspace.write(target, partial(write_scene, scene, target), saved)

    def _show_scene(self, path: Path, result: tuple[SavedScene, list[str]]) -> None:
        scene, changes = result
        if scene.scan and not self.may_drop_the_scan():
            return
        tabs = {"explore": ExploreTab, "compare": CompareTab, "scan": ScanTab}
        restore(self._workspace, scene)
        self._window.show_tab(tabs[scene.showing]).view.set_camera(Camera(**vars(scene.camera)))
        self._workspace.remember_file(str(path))
        if scene.shape is None:
            self._ensure_data()
        if changes:
            self._workspace.failed.emit(" ".join(changes))

    def _not_opened(self, reason: str) -> None:
        self._workspace.failed.emit(reason)
        self._ensure_data()

    def _ensure_data(self) -> None:
        if self._workspace.library.dataset is None:
            self._workspace.library.open()

    def _ask_and_open(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in (*READABLE, ".json"))
        kinds = f"Clouds, meshes and scenes ({patterns});;All files (*)"
        folder = Path(next(iter(self._workspace.recent_files), "")).parent
        if path := QFileDialog.getOpenFileName(
            self._window, "Open a scan or scene", str(folder), kinds
        )[0]:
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
            self._window, self._workspace.library, of_scan=scene.showing == "scan"
        )
        if not dialog.exec():
            return
        figure = dialog.figure
        suggested = Path("figure").with_suffix(figure.suffixes[0])
        if target := ask_where_to_save(self._window, "Export a figure", suggested, figure.suffixes):
            device = self._workspace.explorer.device
            work = partial(write_figure, scene, figure, target, device, report_progress)
            self._workspace.draw_figure(target, work)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._workspace.recent_files:
            self._recent.addAction(path.replace("&", "&&"), partial(self.open, path))
        self._recent.setEnabled(not self._recent.isEmpty())
