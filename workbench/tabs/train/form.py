"""The form that starts a run. Its fields and their help come from `Options`."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QPlainTextEdit, QWidget

from pfnet_core.datasets import SAMPLES
from pfnet_core.errors import PFNetError, explain
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe, find_model, trainable_models
from pfnet_core.storage.shell import command_line
from pfnet_core.training.config import Options
from pfnet_core.training.presets import PRESETS, trial
from workbench.processes.worker import Job
from workbench.state.train import jobs
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.tabs.tab import side_panel, stacked
from workbench.tabs.train.fields import Field, FieldList

_LABELS = {"out": "Run folder", "init": "Start from"}
_MAIN = ("model", "data", "out", "init", "minutes")
"""The other fields are folded away."""
_TYPING_MS = 300


class TrainForm(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._checker = workspace, workspace.runs.checker
        self._checked: Options | None = None
        self._asked_about: tuple[str, ...] = ()
        self.presets = QComboBox(placeholderText="Custom")
        self.presets.addItems(list(PRESETS))
        self.presets.textActivated.connect(self.apply_preset)
        self._about = new_label(role="faint", wrap=True)
        self.fields: dict[str, Field | FieldList] = {}
        table = QWidget()
        form = self._form = QFormLayout(table, verticalSpacing=4)
        form.setContentsMargins(0, 0, 0, 0)
        self._schemas = Options.schemas()
        self.more = QCheckBox(f"{len(self._schemas) - len(_MAIN)} more options")
        self.more.toggled.connect(self._unfold)
        for name in dict.fromkeys([*_MAIN, *self._schemas]):
            schema = self._schemas[name]
            field = self.fields[name] = (
                FieldList(name, schema, "data set")
                if name == "data"
                else Field(name, schema, trainable_models() * (name == "model"))
            )
            form.addRow(new_label(_label(name)), field)
            field.edited.connect(partial(self._edited, name))
        form.insertRow(len(_MAIN), self.more)
        self._unfold(False)

        self.start = new_action(self, "Start training", "Ctrl+Return", self._start, icon="play")
        self.copy = new_action(
            self, "Copy the command", "Ctrl+Shift+C", self._copy, icon="content-copy"
        )
        self.menu_actions = [self.start, self.copy]
        self.start_button = new_button(self.start, "Start")
        self.verdict = new_label(wrap=True)
        self.left_out = QPlainTextEdit(readOnly=True)
        self.left_out.setMaximumHeight(90)
        foot, head = QWidget(), QWidget()
        column(head, new_label("NEW RUN", "heading"), self.presets, self._about, margin=12)
        column(
            foot,
            self.verdict,
            self.left_out,
            row(self.start_button, new_button(self.copy, "Copy command")),
            margin=12,
        )
        scrolling = side_panel(table)
        column(self, stacked(head, scrolling, foot, stretched=scrolling))

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._check)
        # One core is left for the window.
        threads, out = max(1, (os.cpu_count() or 1) - 1), workspace.runs.unused_folder()
        self._good = trial(Options(data=(SAMPLES,), out=out, threads=threads, recipe=Recipe()))
        self._show(self._good)
        self.apply_preset(next(iter(PRESETS)))

    def apply_preset(self, name: str) -> None:
        dataset, options = self._workspace.library.dataset, self._good
        if options.data == (SAMPLES,) and dataset:
            options = replace(options, data=(dataset.source,))
        self._show(PRESETS[name](options))
        self.presets.setCurrentText(name)
        self._about.setText(PRESETS[name].__doc__ or "")

    def _unfold(self, unfolded: bool) -> None:
        for name, field in self.fields.items():
            self._form.setRowVisible(field, unfolded or name in _MAIN)

    def _show(self, options: Options) -> None:
        refused = find_model(options.model).refused_options
        for name, value in options.flat().items():
            field, tip = self.fields[name], self._schemas[name]["description"]
            field.set_value(value)
            if name in refused:
                tip = f"Not for {options.model}: {refused[name]}."
            for widget in (self._form.labelForField(field), field):
                widget.setEnabled(name not in refused)
                widget.setToolTip(tip)
        self._check()

    def _edited(self, name: str) -> None:
        self._checked = None
        self.start.setEnabled(False)
        if name == "model" and self._suit_the_model():
            return
        if name not in ("data", "data_shares", "out", "device", "threads", "categories"):
            self.presets.setCurrentIndex(-1)
            self._about.setMinimumHeight(self._about.height())  # so that the fields hold still
            self._about.setText("Your own options. Choosing a preset replaces them.")
        if other := {"minutes": "steps", "steps": "minutes"}.get(name):
            self.fields[other].set_value(None)
        elif name == "epochs":
            for length in ("minutes", "steps"):
                self.fields[length].set_value(None)
        self._typing.start()

    def _suit_the_model(self) -> bool:
        """Take its recipe, and keep the user's data and seed. Returns whether the preset holds."""
        model, old = self.fields["model"].value, self._good
        options = replace(old, model=model, init=None, recipe=default_recipe(model))
        preset = PRESETS.get(self.presets.currentText())
        if holds := preset is not None and preset(options).model == model:
            options = PRESETS[self.presets.currentText()](options)
        recipe = replace(
            options.recipe,
            data_shares=old.recipe.data_shares,
            categories=old.recipe.categories,
            seed=old.recipe.seed,
        )
        self._show(replace(options, data=old.data, recipe=recipe))
        return holds

    def _check(self) -> None:
        self._checked = None
        self.start.setEnabled(False)
        try:
            options = Options.from_flat({name: field.value for name, field in self.fields.items()})
            self._good = options = replace(options, out=Path(options.out).expanduser().absolute())
            options.check()
        except ValidationError as error:
            problem = error.errors()[0]
            name = next(part for part in problem["loc"] if part != "recipe")
            missing = problem["input"] is None
            self._say(
                f"{_label(str(name))}: {'it is needed' if missing else problem['msg'].lower()}.",
                good=False,
            )
        except (PFNetError, OSError) as error:
            self._say(explain(error), good=False)
        else:
            if options.data != self._asked_about:
                self._checker.stop()  # it may be converting the data before
            self._asked_about = options.data
            self._say("Checking the data…", good=True)
            passed, refused = partial(self._passed, options), partial(self._refused, options)
            self._checker.submit(Job(partial(jobs.check, options), passed, refused))

    def _passed(self, options: Options, report: jobs.DataReport) -> None:
        if options == self._good and self.copy.isEnabled() and not self._typing.isActive():
            self._checked = options
            self._say(report.summary + " Left out:" * bool(report.notes), good=True)
            self.left_out.setPlainText("\n".join(report.notes))
            self.left_out.setVisible(bool(report.notes))
            self.start.setEnabled(True)

    def _refused(self, options: Options, reason: str) -> None:
        if options == self._good and self.copy.isEnabled():
            self._say(reason, good=False)
            self.copy.setEnabled(True)  # the data and the GPU may well be on the server

    def _say(self, text: str, *, good: bool) -> None:
        self.verdict.setText(text)
        self.verdict.setProperty("role", "faint" if good else "mistake")
        self.verdict.style().polish(self.verdict)
        self.left_out.hide()
        self.copy.setEnabled(good)

    def _start(self) -> None:
        options = self._checked
        if options and list(options.data) == self.fields["data"].value:
            self._workspace.runs.start(options)
            self.fields["out"].set_value(self._workspace.runs.unused_folder())
        self._check()

    def _copy(self) -> None:
        command = command_line(["pfnet", "train", *self._good.arguments()])
        QGuiApplication.clipboard().setText(command)
        self._workspace.said.emit(f"Copied: {command}")


def _label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").capitalize())
