"""Which model completes, and how well and how fast it just did."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLabel, QWidget

from workbench.state.explorer import Explorer
from workbench.state.outcome import RESULT
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.tabs.count_box import CountBox
from workbench.tabs.dialogs import ask_for_weights
from workbench.tabs.model_box import ModelBox

_PATIENCE_MS = 300
_MAX_POINTS = 16_384
_ERRORS_EXPLAINED = (
    "Mean squared distance to the nearest point, × 1000, in the shape's unit sphere.\n"
    "Accuracy: from the level to the removed points.\n"
    "Completeness: from the removed points to the level.\n"
    "A level marked (whole) is measured against the complete shape.\n"
    "For an empty result, completeness is from the removed points to the input."
)


class ModelPanel(QWidget):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self._explorer = explorer
        self.models = ModelBox()
        self.models.chosen.connect(explorer.choose_model)
        self.count = CountBox(most=_MAX_POINTS)
        self.count.changed.connect(explorer.set_count)
        weights = new_action(
            self, "Open weights…", "Ctrl+M", self._open_file, icon="folder-outline"
        )
        run = new_action(self, "Open a run folder…", "Ctrl+Shift+M", self._open_run)
        self.menu_actions = [weights, run]
        self.next_seed = new_action(
            self, "Spread added points by another seed", "Shift+R", explorer.next_seed
        )

        self.timing = new_label(role="faint")
        self._table = table = QWidget(toolTip=_ERRORS_EXPLAINED)
        self._grid = QGridLayout(table)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self.cells: dict[tuple[int, int], QLabel] = {}
        for place, heading in enumerate(("Hole error", "acc.", "comp.", "sum")):
            self._cell(0, place, "faint").setText(heading)
        note = new_label("Mean squared distance × 1000", "faint")
        heading_row = row(new_label("MODEL", "heading"), None, self.timing)
        choice = row(self.models, new_button(weights))
        column(self, heading_row, choice, self.count, table, note)

        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._show_waiting)
        explorer.cut_changed.connect(self._patience.start)
        explorer.question_changed.connect(lambda: self.count.set_count(explorer.count))
        explorer.model_changed.connect(self._show_model)
        explorer.outcome_changed.connect(self._show_figures)
        self._show_model()
        self._show_figures()

    def _cell(self, line: int, place: int, role: str = "") -> QLabel:
        if (line, place) not in self.cells:
            label = self.cells[line, place] = new_label(role=role)
            label.setAlignment(Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft)
            self._grid.addWidget(label, line, place)
            self._grid.setColumnStretch(place, 1)
        return self.cells[line, place]

    def _show_model(self) -> None:
        source = self._explorer.model.source if self._explorer.model else ""
        self.models.offer(self._explorer.known_models, source)

    def _show_waiting(self) -> None:
        if self._explorer.busy and self._explorer.outcome:
            self.timing.setText("working…")
            self._table.setEnabled(False)

    def _show_figures(self) -> None:
        self._table.setEnabled(True)
        for (line, place), label in self.cells.items():
            if line and (place or self._explorer.outcome):
                label.clear()
        if (outcome := self._explorer.outcome) is None:
            self.timing.setText("loading…" if self._explorer.model else "none loaded")
            return
        self.timing.setText(f"{1000 * outcome.seconds:.0f} ms on {outcome.device}")
        measured = {name: each.distances for name, each in outcome.layers.items() if each.distances}
        for line, (name, distances) in enumerate(measured.items(), 1):
            errors, whole = distances.errors, outcome.complete_levels and name != RESULT
            empty = not len(outcome.layers[name].points)
            self._cell(line, 0).setText(name.capitalize() + " (whole)" * whole + " (empty)" * empty)
            for place, error in enumerate((errors.to_truth, errors.from_truth, errors.total), 1):
                self._cell(line, place).setText(f"{error:.2f}")

    def _open_file(self) -> None:
        if path := ask_for_weights(self):
            self._explorer.choose_model(path)

    def _open_run(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open a run folder"):
            self._explorer.choose_model(path)
