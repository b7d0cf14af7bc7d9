"""The list of runs, and what can be done with the chosen one."""

from datetime import timedelta
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtWidgets import (
    QFileDialog,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
)

from workbench.state.train import jobs
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_label, plain_tooltip, row
from workbench.tabs.dialogs import ask_where_to_save

_INTERRUPTED = (
    "It ended without saving, as when the system runs out of memory. "
    "Resume goes on from its checkpoint."
)


class RunPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._runs = workspace, workspace.runs
        self.listing = QListWidget()
        self.listing.setMaximumHeight(150)
        self.listing.currentRowChanged.connect(self._choose)
        self.listing.itemChanged.connect(self._tick)
        self.status, self.bar = new_label(wrap=True), QProgressBar(textVisible=False)
        self.log = QPlainTextEdit(readOnly=True)

        self.stop = new_action(self, "Save and stop", "Ctrl+.", self._stop, icon="stop")
        self.resume = new_action(self, "Resume", "Ctrl+R", self._resume, icon="play")
        self.use_best = new_action(
            self, "Explore with the best weights", "Ctrl+B", partial(self._use, best=True)
        )
        self.use_latest = new_action(
            self, "Explore with the latest weights", "Ctrl+L", partial(self._use, best=False)
        )
        self.export = new_action(
            self, "Export the best weights…", "Ctrl+Shift+W", self._export, icon="export"
        )
        add = new_action(
            self, "Add a run from a folder…", "Ctrl+Shift+A", self._add, icon="folder-outline"
        )
        self._forget = new_action(
            self, "Take off the list (its folder stays)", "Ctrl+Del", self._drop, icon="close"
        )
        self.menu_groups = [
            [self.stop, self.resume],
            [self.use_best, self.use_latest, self.export],
            [add, self._forget],
        ]
        captions = ("Stop", "Resume", "Use best", "Use latest", "Export…")
        actions = self.menu_groups[0] + self.menu_groups[1]
        self.buttons = dict(zip(captions, map(new_button, actions, captions), strict=True))
        buttons = list(self.buttons.values())
        column(
            self,
            row(new_label("RUNS", "heading"), None, new_button(add), new_button(self._forget)),
            self.listing,
            row(*buttons[:2]),
            row(*buttons[2:]),
            self.bar,
            self.status,
            new_label("LOG", "heading"),
            self.log,
            margin=12,
        )
        self._runs.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._list_runs()
        view = self._runs.view
        state = self._runs.state_of(view.folder.path) if view else ""
        progress, weights = (view.progress, view.weights) if view else (None, ())
        self.stop.setEnabled(state in ("starting", "training"))
        self.resume.setEnabled(
            progress is not None and state in ("stopped", "failed", "interrupted")
        )
        usable = weights if view and view.completes else ()
        self.use_best.setEnabled(view is not None and view.folder.best_weights in usable)
        self.use_latest.setEnabled(view is not None and view.folder.latest_weights in usable)
        self.export.setEnabled(bool(weights))
        self._forget.setEnabled(
            view is not None and state not in ("starting", "training", "stopping")
        )
        self.bar.setValue(100 * progress.step // progress.plan.steps if progress else 0)
        self.status.setText(
            _describe(view, state) if view else "No run yet. Start one on the left."
        )
        if (messages := view.messages if view else "") != self.log.toPlainText():
            self.log.setPlainText(messages)
            self.log.moveCursor(QTextCursor.MoveOperation.End)

    def _list_runs(self) -> None:
        with QSignalBlocker(self.listing):
            while self.listing.count() > len(self._runs.views):
                self.listing.takeItem(0)
            for number, path in enumerate(self._runs.views):
                item = self.listing.item(number) or QListWidgetItem(self.listing)
                item.setText(f"{path.name} · {self._runs.state_of(path)}")
                item.setToolTip(plain_tooltip(str(path)))
                item.setData(Qt.ItemDataRole.DecorationRole, QColor(self._runs.colour_of(path)))
                item.setCheckState(
                    Qt.CheckState.Checked
                    if path in self._runs.overlaid
                    else Qt.CheckState.Unchecked
                )
                if path == self._runs.current:
                    self.listing.setCurrentItem(item)

    def _choose(self, number: int) -> None:
        if number >= 0:
            self._runs.choose(list(self._runs.views)[number])

    def _tick(self, item: QListWidgetItem) -> None:
        path = list(self._runs.views)[self.listing.row(item)]
        self._runs.overlay(path, item.checkState() == Qt.CheckState.Checked)

    def _stop(self) -> None:
        if self._runs.current:
            self._runs.stop(self._runs.current)

    def _resume(self) -> None:
        view = self._runs.view
        if not (view and view.progress):
            return
        moved = []
        for old in (Path(each.source) for each in view.progress.plan.data if each.has_moved):
            title = f"Where is {old.name} now?"
            if old.suffix.lower() == ".zip":
                moved.append(QFileDialog.getOpenFileName(self, title)[0])
            else:
                moved.append(QFileDialog.getExistingDirectory(self, title))
            if not moved[-1]:
                return
        self._runs.resume(view.folder.path, moved)

    def _use(self, *, best: bool) -> None:
        if view := self._runs.view:
            self._workspace.session.choose_model(
                str(view.folder.best_weights if best else view.folder.latest_weights)
            )
            self._workspace.explore_wanted.emit()

    def _export(self) -> None:
        if run := self._runs.current:
            suggested = run.parent / f"{run.name}.safetensors"
            if target := ask_where_to_save(
                self, "Export the weights", suggested, (".safetensors",)
            ):
                self._workspace.write(target, partial(jobs.export, run, target))

    def _add(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Add a run"):
            self._runs.add(Path(path))

    def _drop(self) -> None:
        if self._runs.current:
            self._runs.forget(self._runs.current)


def _describe(view: jobs.RunView, state: str) -> str:
    lines, progress = [], view.progress
    if progress:
        plan, pace = progress.plan, progress.seconds_a_step
        lines += [f"{plan.model} on {plan.data_name}", f"Step {progress.step:,} of {plan.steps:,}"]
        if state == "training" and pace:
            left = timedelta(seconds=round(pace * (plan.steps - progress.step)))
            lines.append(f"{plan.recipe.batch_size / pace:.0f} shapes a second, {left} left")
        lines.append(progress.held_out)
    remarks = {"starting": "Opening the data…", "failed": view.failure, "interrupted": _INTERRUPTED}
    return "\n".join(filter(None, [*lines, remarks.get(state)]))
