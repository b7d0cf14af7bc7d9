"""A model's scores by category and by shape, beside the shape that is chosen among them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QProgressBar, QSpinBox, QTabWidget, QWidget

from pfnet_core.datasets import SPLITS
from pfnet_core.evaluation.export import TABLE_SUFFIXES
from pfnet_core.evaluation.protocols import PROTOCOLS
from pfnet_core.evaluation.scans import ScanScore
from workbench.state.evaluator import Scoring, ShapeScore
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_choice, new_label, row
from workbench.tabs.dialogs import ask_where_to_save
from workbench.tabs.evaluate.tables import Cell, TableView
from workbench.tabs.explore.layer_panel import Colourings
from workbench.tabs.model_box import ModelBox
from workbench.tabs.tab import Menus, Tab, stacked
from workbench.tabs.view import View
from workbench.viewer.renderer import Renderer

_PROTOCOLS_EXPLAINED = """paper: the paper's five crops
click: any crop, with a rough hole
rough: any viewpoint, with the hole off by 0.1
blind: any viewpoint, with no hole given
view: one depth view of the upright shape
view-any-pose: that view, turned at random"""
_ERROR_COLUMN = 2


class EvaluateTab(Tab):
    hints = "Click a heading to sort the shapes, and a shape to open it as it was scored"
    view: View

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__()
        self._workspace, self._evaluator = workspace, workspace.evaluator
        self.models = ModelBox()
        self.models.setMinimumContentsLength(14)
        self.protocols = new_choice(
            _PROTOCOLS_EXPLAINED, (f"{each} protocol" for each in PROTOCOLS)
        )
        self.splits = new_choice(
            "Choose on val, and report on test", (f"{each} split" for each in SPLITS[::-1])
        )
        self.per_category = QSpinBox(maximum=9999, suffix=" a category")
        self.per_category.setSpecialValueText("all shapes")
        self.per_category.setToolTip("Score only the first so many shapes of each category")
        self.start = new_action(self, "Evaluate", "Ctrl+Return", self._start, icon="play")
        self.cancel = new_action(
            self, "Cancel the evaluation", "Ctrl+.", self._evaluator.cancel, icon="stop"
        )
        self._export = new_action(
            self, "Export the table…", "Ctrl+Shift+E", self._write, icon="export"
        )
        self._bar = QProgressBar(textVisible=False)
        self._title, self._notes = (
            new_label(role="title", wrap=True),
            new_label(role="faint", wrap=True),
        )
        self.categories, self.shapes, self.tables = TableView(), TableView(), QTabWidget()
        self.shapes.setSortingEnabled(True)
        self.shapes.selectionModel().currentRowChanged.connect(self._open)
        self.tables.addTab(self.categories, "Categories")
        self.tables.addTab(self.shapes, "Shapes")
        buttons = map(
            new_button, (self.start, self.cancel, self._export), ("Evaluate", "Cancel", "Export…")
        )
        results = QWidget()
        column(
            results,
            row(self.models, self.protocols, self.splits, *buttons),
            row(self.per_category, self._bar),
            self._title,
            self.tables,
            self._notes,
            margin=12,
        )

        self.view, self._colourings = View(workspace, renderer), Colourings(workspace.session)
        self._frame = new_action(self, "Frame everything", "F", self.view.frame_all)
        self.view.frame_all()
        below = QWidget()
        column(below, self._colourings, margin=12)
        self.lay_out(results, stacked(self.view, below, stretched=self.view), widths=(990, 450))
        self._evaluator.progressed.connect(self._show_progress)
        self._evaluator.finished.connect(self._show_results)
        self._show_results()

    def menus(self) -> Menus:
        return {
            "&Evaluate": [[self.start, self.cancel, self._export]],
            "&View": [[self._frame], self._colourings.menu_actions],
        }

    def showEvent(self, event: object) -> None:
        self.models.offer(self._workspace.session.known_models, self._workspace.session.model)

    def _start(self) -> None:
        split, protocol = (
            SPLITS[::-1][self.splits.currentIndex()],
            PROTOCOLS[self.protocols.currentIndex()],
        )
        limit = self.per_category.value() or None
        self._evaluator.start(Scoring(self.models.currentData(), split, protocol, limit))

    def _show_progress(self) -> None:
        done = self._evaluator.share_done
        self.start.setEnabled(done is None)
        self.cancel.setEnabled(done is not None)
        self._bar.setValue(round(100 * (done or 0)))
        if done == 0 and (scoring := self._evaluator.scoring):  # a scene may have started it
            self.models.offer(self._workspace.session.known_models, scoring.model)
            self.splits.setCurrentIndex(SPLITS[::-1].index(scoring.split))
            self.protocols.setCurrentIndex(PROTOCOLS.index(scoring.protocol))
            self.per_category.setValue(scoring.per_category or 0)
        if done is not None:
            self._title.setText(f"Scoring… {done:.0%}")
        elif evaluation := self._evaluator.evaluation:
            self._title.setText(str(evaluation.setting))
        else:
            self._title.setText("Score a model on the data set that is open in Explore")

    def _show_results(self) -> None:
        evaluation = self._evaluator.evaluation
        table = evaluation.table if evaluation else None
        self._export.setEnabled(evaluation is not None)
        self._show_progress()
        self._notes.setText(" ".join(table.notes) if table else "")
        self.categories.fill(*((table.headings, table.rows) if table else ((), ())))
        rows = list(map(_cells, self._evaluator.shapes))
        headings = list(rows[0]) if rows else []
        self.shapes.fill(headings, [list(cells.values()) for cells in rows])
        self.shapes.sortByColumn(_ERROR_COLUMN, Qt.SortOrder.DescendingOrder)

    def _open(self, index: QModelIndex) -> None:
        if index.isValid():
            self._evaluator.open_case(self._evaluator.shapes[self.shapes.place_of(index.row())])

    def _write(self) -> None:
        evaluation = self._evaluator.evaluation
        if evaluation and (
            target := ask_where_to_save(
                self, "Export the table", Path("scores.csv"), TABLE_SUFFIXES
            )
        ):
            self._workspace.write(target, partial(evaluation.write, target))


def _cells(shape: ShapeScore) -> dict[str, Cell]:
    """By heading."""
    score = shape.score
    names: dict[str, Cell] = {"category": shape.entry.category, "shape": shape.entry.id}
    if isinstance(score, ScanScore):
        names |= {
            "CD-L1": score.chamfer,
            "CD-L1 input": score.input_chamfer,
            "change": score.chamfer - score.input_chamfer,
            "precision": score.precision,
            "recall": score.recall,
            "F-score": score.f_score,
        }
        found = {"up found": score.percent_upright, "named": score.category_accuracy}
        return names | {
            key: "yes" if hit else "no" for key, hit in found.items() if hit is not None
        }
    return names | {
        "sum": score.hole.total,
        "accuracy": score.hole.to_truth,
        "completeness": score.hole.from_truth,
        "F@.02": score.f_score_02,
        "F@.03": score.f_score_03,
        "DCD": score.density_aware,
        "mIoU in": score.parts.input_miou if score.parts else None,
        "% in air": score.percent_in_air,
        "% lone": score.percent_lone,
    }
