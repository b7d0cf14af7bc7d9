"""Methods' scores by category and by shape, beside the shape that is chosen among them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QProgressBar, QSpinBox, QTabWidget, QWidget

from pfnet_core.evaluation.conventions import own_protocol
from pfnet_core.evaluation.export import TABLE_SUFFIXES, write_board
from pfnet_core.evaluation.leaderboard import tables_of, title_of
from pfnet_core.evaluation.protocols import PROTOCOLS
from workbench.state.evaluator import Scoring
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_choice, new_label, row
from workbench.tabs.dialogs import ask_for_results, ask_where_to_save
from workbench.tabs.evaluate.methods import MethodList
from workbench.tabs.evaluate.plate import PlatePanel
from workbench.tabs.evaluate.shapes import shape_table
from workbench.tabs.evaluate.tables import TableView
from workbench.tabs.explore.layer_panel import Colourings
from workbench.tabs.tab import Menus, Tab, stacked
from workbench.tabs.view import View
from workbench.viewer.renderer import Renderer

_PROTOCOLS_EXPLAINED = """paper: the paper's five crops
click: any crop, with a rough hole
rough: any viewpoint, with the hole off by 0.1
blind: any viewpoint, with no hole given
view: one depth view of the upright shape
view-any-pose: that view, turned at random
stored: the data set's own partial clouds
corners: ShapeNet-55's cuts, in three difficulties"""
_SPLITS_EXPLAINED = """Choose on val, and report on test
default: test; or all pairs, if they have no split folders and no model has trained on them"""
_SPLITS = {
    None: "default split",
    "test": "test split",
    "val": "val split",
    "train": "train split",
    "all": "all splits",
}
_ERROR_COLUMN = 2


class EvaluateTab(Tab):
    hints = "Click a heading to sort the shapes, and a shape to open it as it was scored"
    view: View

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__()
        self._workspace, self._evaluator = workspace, workspace.evaluator
        self.methods = MethodList()
        self.protocols = new_choice(_PROTOCOLS_EXPLAINED)
        for protocol in PROTOCOLS:
            self.protocols.addItem(f"{protocol} protocol", protocol)
        self.splits = new_choice(_SPLITS_EXPLAINED)
        for split, text in _SPLITS.items():
            self.splits.addItem(text, split)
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
        self._add_results = new_action(
            self,
            "Add a folder of results…",
            "Ctrl+Shift+K",
            self._ask_for_results,
            icon="folder-plus-outline",
        )
        self._add_row = new_action(
            self, "Add the shape to the figure", "Ctrl+Shift+A", self._add_to_figure
        )
        self.shapes, self.plate, self.tables = TableView(), PlatePanel(workspace), QTabWidget()
        self.summaries = {name: TableView() for name in ("Methods", "Differences", "Categories")}
        self.shapes.setSortingEnabled(True)
        self.shapes.selectionModel().currentRowChanged.connect(self._open)
        listing = QWidget()
        column(listing, self.shapes, row(None, new_button(self._add_row, "Add to the figure")))
        for name, page in {**self.summaries, "Shapes": listing, "Figure": self.plate}.items():
            self.tables.addTab(page, name)
        self.tables.currentChanged.connect(self._suit_the_page)
        buttons = map(
            new_button, (self.start, self.cancel, self._export), ("Evaluate", "Cancel", "Export…")
        )
        results = QWidget()
        column(
            results,
            row(self.methods, new_button(self._add_results, "Results…")),
            row(self.protocols, self.splits, self.per_category, *buttons),
            self._bar,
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
        self.lay_out(results, stacked(self.view, below, stretched=self.view), widths=(830, 610))
        self._evaluator.progressed.connect(self._show_progress)
        self._evaluator.finished.connect(self._show_results)
        workspace.library.dataset_changed.connect(self._suit_the_data)
        workspace.session.opened.connect(self._suit_the_document)
        self._suit_the_data()
        self._show_results()

    def menus(self) -> Menus:
        return {
            "&Evaluate": [
                [self.start, self.cancel, self._export],
                [self._add_results],
                [self._add_row, self.plate.export],
            ],
            "&View": [[self._frame], self._colourings.menu_actions],
        }

    def showEvent(self, event: object) -> None:
        self._offer(*self.methods.ticked or [self._workspace.session.model])

    def _offer(self, *ticked: str) -> None:
        session = self._workspace.session
        self.methods.offer([*session.shelf.models, *session.shelf.results], ticked)

    def _ask_for_results(self) -> None:
        if folder := ask_for_results(self):
            self._workspace.session.add_results(folder)
            self._offer(*dict.fromkeys([*self.methods.ticked, folder]))

    def _suit_the_data(self) -> None:
        if dataset := self._workspace.library.dataset:
            self.protocols.setCurrentIndex(self.protocols.findData(own_protocol(dataset)))

    def _suit_the_document(self) -> None:
        if self.isVisible():
            self._workspace.comparison.set_active(self._evaluator.compares)

    def _suit_the_page(self) -> None:
        self._notes.setVisible(self.tables.currentWidget() is not self.plate)

    def _start(self) -> None:
        if not self.methods.ticked:
            self._workspace.failed.emit("Tick a model or a folder of results to score.")
            return
        split, protocol = self.splits.currentData(), self.protocols.currentData()
        limit = self.per_category.value() or None
        self._evaluator.start(Scoring(tuple(self.methods.ticked), split, protocol, limit))

    def _show_progress(self) -> None:
        done = self._evaluator.share_done
        self.start.setEnabled(done is None)
        self.cancel.setEnabled(done is not None)
        self._bar.setValue(round(100 * (done or 0)))
        self._bar.setVisible(done is not None)
        if done == 0 and (scoring := self._evaluator.scoring):  # a scene may have started it
            self._offer(*scoring.methods)
            self.splits.setCurrentIndex(list(_SPLITS).index(scoring.split))
            self.protocols.setCurrentIndex(self.protocols.findData(scoring.protocol))
            self.per_category.setValue(scoring.per_category or 0)
            self._suit_the_document()
        if done is not None:
            self._title.setText(f"Scoring… {done:.0%}")
        elif board := self._evaluator.board:
            self._title.setText(title_of(board))
        else:
            self._title.setText("Score methods on the data set that is open in Explore")

    def _show_results(self) -> None:
        board = self._evaluator.board
        tables = tables_of(board) if board else []
        self._export.setEnabled(board is not None)
        self._add_row.setEnabled(False)
        self.tables.setTabEnabled(self.tables.indexOf(self.plate), board is not None)
        self._show_progress()
        self._notes.setText(" ".join(note for table in tables for note in table.notes))
        # One method has only the last of them.
        padded = [*[None] * (len(self.summaries) - len(tables)), *tables]
        for number, (view, table) in enumerate(zip(self.summaries.values(), padded, strict=True)):
            view.rows.bold = table.bold if table else frozenset()
            view.fill(*((table.headings, table.rows) if table else ((), ())))
            self.tables.setTabVisible(number, table is not None or number == len(padded) - 1)
        self.tables.setCurrentIndex(len(self.summaries) - max(len(tables), 1))
        self.shapes.fill(*shape_table(board) if board else ((), ()))
        self.shapes.sortByColumn(_ERROR_COLUMN, Qt.SortOrder.DescendingOrder)

    def _open(self, index: QModelIndex) -> None:
        self._add_row.setEnabled(index.isValid())
        if index.isValid():
            self._evaluator.open_case(self.shapes.place_of(index.row()))

    def _add_to_figure(self) -> None:
        if (index := self.shapes.currentIndex()).isValid():
            self.plate.add(self.shapes.place_of(index.row()))
            self.tables.setCurrentWidget(self.plate)

    def _write(self) -> None:
        board = self._evaluator.board
        if board and (
            target := ask_where_to_save(
                self, "Export the table", Path("scores.csv"), TABLE_SUFFIXES
            )
        ):
            self._workspace.write(target, partial(write_board, board, target))
