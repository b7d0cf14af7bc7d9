"""A small plot for each term of the log, with a line for each run in view."""

from functools import partial
from html import escape
from pathlib import Path

import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QCheckBox, QWidget

from pfnet_core.training.progress import smoothed
from workbench.figures.curves import Line, write_curves
from workbench.state.document import short_name
from workbench.state.workspace import Workspace
from workbench.tabs.controls import (
    column,
    new_action,
    new_button,
    new_choice,
    new_label,
    new_slider,
    row,
)
from workbench.tabs.dialogs import ask_where_to_save
from workbench.theme import DARK, Theme

_GROUPS = {
    "Overview": lambda name: name in ("loss", "val_error") or name.startswith("verdict"),
    "Loss terms": lambda name: not name.startswith(("val_", "verdict")),
    "Validation": lambda name: name.startswith("val_"),
}
_SMOOTHING_UNIT = 0.005


class Curves(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._runs, self._theme = workspace, workspace.runs, DARK
        self.plots: dict[str, pyqtgraph.PlotItem] = {}
        self._drawn: object = None
        self._canvas = pyqtgraph.GraphicsLayoutWidget()
        self._canvas.setMinimumHeight(170)
        self.groups = new_choice("Which curves to show", _GROUPS)
        self.smoothing = new_slider("Average each loss over more steps", 0, 30, 6)
        self.smoothing.setFixedWidth(90)
        self.logarithmic = QCheckBox("Log scale")
        log = new_action(
            self, "Switch the log scale on or off", "Ctrl+Shift+L", self.logarithmic.click
        )
        self.export = new_action(
            self, "Export the curves…", "Ctrl+Shift+E", self._export, icon="export"
        )
        self.menu_actions = [log, self.export]
        bar = row(
            self.groups,
            None,
            new_label("Smooth"),
            self.smoothing,
            self.logarithmic,
            new_button(self.export),
            spacing=8,
        )
        bar.setContentsMargins(8, 6, 8, 0)
        column(self, bar, self._canvas)
        self._runs.changed.connect(self._refresh)
        for signal in (
            self.groups.activated,
            self.smoothing.valueChanged,
            self.logarithmic.toggled,
        ):
            signal.connect(self._refresh)

    def set_theme(self, theme: Theme) -> None:
        self._theme, self._drawn, self.plots = theme, None, {}
        self._canvas.setBackground(theme.view)
        self._refresh()

    def lines(self) -> dict[str, list[Line]]:
        """By the name of each plot."""
        wanted, lines = _GROUPS[self.groups.currentText()], dict[str, list[Line]]()
        names = [path.name for path in self._runs.views]
        for path, view in self._runs.views.items():
            run = path.name if names.count(path.name) == 1 else short_name(str(path))
            if view.progress and (path == self._runs.current or path in self._runs.overlaid):
                for name in filter(wanted, view.progress.curves):
                    steps, values = view.progress.curves[name]
                    if not name.startswith("val_"):
                        values = smoothed(values, _SMOOTHING_UNIT * self.smoothing.value())
                    line = Line(run, self._runs.colour_of(path), np.array([steps, values]))
                    lines.setdefault(name, []).append(line)
        return dict(sorted(lines.items(), key=lambda item: item[0] != "loss"))

    def _refresh(self) -> None:
        lines, logarithmic = self.lines(), self.logarithmic.isChecked()
        state = (
            logarithmic,
            [(name, line.colour, line.points.tobytes()) for name in lines for line in lines[name]],
        )
        if state == self._drawn:  # or a zoom would be redrawn every second for nothing
            return
        self._drawn = state
        self.export.setEnabled(bool(lines))
        if list(lines) != list(self.plots) or not lines:
            self._lay_out(list(lines))
        for name, plot in self.plots.items():
            plot.clear()
            plot.setLogMode(y=logarithmic)
            for line in lines[name]:
                dots = {
                    "symbol": "o",
                    "symbolSize": 6,
                    "symbolBrush": line.colour,
                    "symbolPen": None,
                }
                plot.plot(
                    *line.points,
                    pen=line.colour,
                    antialias=True,
                    **(dots if name.startswith("val_") else {}),
                )

    def _lay_out(self, names: list[str]) -> None:
        self._canvas.clear()
        self.plots, columns = {}, 2 if len(names) <= 4 else 3 if len(names) <= 6 else 4
        for number, name in enumerate(names):
            plot = self.plots[name] = self._canvas.addPlot(
                *divmod(number, columns), enableMenu=False
            )
            plot.setTitle(
                escape(name.replace("val_", "validation ").replace("_", " ")),
                color=self._theme.text,
                size="9pt",
            )
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(self._theme.border)
                plot.getAxis(side).setTextPen(self._theme.faint)
        if not names:
            self._canvas.addLabel("A run's curves appear here.", color=self._theme.faint)

    def _export(self) -> None:
        if target := ask_where_to_save(
            self, "Export the curves", Path("curves.svg"), (".svg", ".pdf")
        ):
            self._workspace.write(
                target, partial(write_curves, self.lines(), self.logarithmic.isChecked(), target)
            )
