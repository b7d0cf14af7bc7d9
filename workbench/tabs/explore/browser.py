"""The left panel: find a shape."""

from collections import Counter

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from workbench.state.library import Library
from workbench.tabs.controls import column, new_action, new_button, new_choice, new_label, row
from workbench.tabs.explore.data_card import DataCard
from workbench.tabs.explore.shape_grid import ShapeGrid

_SPLITS = {"": "All splits", "train": "Train", "val": "Validation", "test": "Test"}


class Browser(QWidget):
    search_wanted = Signal()

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self.title, self.count = new_label("Opening…", "title"), new_label(role="faint")
        self.search = QLineEdit(placeholderText="Search by category or id", clearButtonEnabled=True)
        self.categories = QComboBox(maxVisibleItems=20)
        self.splits = QComboBox()
        for split, text in _SPLITS.items():
            self.splits.addItem(text, split)
        self.inputs = new_choice("A benchmark's own input, or the complete shape to cut yourself")
        self.inputs.hide()
        self.grid, self.card = ShapeGrid(library), DataCard(library)

        steps = [
            new_action(self, "Previous shape", "P", lambda: library.step(-1), icon="chevron-left"),
            new_action(self, "Next shape", "N", lambda: library.step(1), icon="chevron-right"),
            new_action(self, "Random shape", "R", library.choose_at_random, icon="dice-5-outline"),
        ]
        find = new_action(self, "Search", QKeySequence.StandardKey.Find, self._start_search)
        self.menu_actions = [*steps, find]
        column(
            self,
            self.title,
            self.search,
            row(self.categories, self.splits),
            self.inputs,
            row(self.count, None, *map(new_button, steps)),
            self.grid,
            self.card,
            margin=10,
        )

        self.search.textChanged.connect(lambda text: library.set_filter(search=text))
        self.search.returnPressed.connect(self._open_first_match)
        self.categories.activated.connect(self._narrow)
        self.splits.activated.connect(self._narrow)
        self.inputs.activated.connect(lambda: library.choose_variant(self.inputs.currentData()))
        library.index_changed.connect(self._show_inputs)
        library.dataset_changed.connect(self._show_dataset)
        library.listing_changed.connect(self._show_count)

    def _start_search(self) -> None:
        self.search_wanted.emit()
        self.search.setFocus()
        self.search.selectAll()

    def _narrow(self) -> None:
        library = self._library
        library.set_filter(category=self.categories.currentData(), split=self.splits.currentData())
        if library.index not in library.listing:
            library.step(1)

    def _open_first_match(self) -> None:
        if self._library.listing:
            self._library.choose(self._library.listing[0])
            self.grid.setFocus()  # so that letter keys are shortcuts again

    def _show_dataset(self) -> None:
        if (dataset := self._library.dataset) is None:
            return
        self.title.setText(dataset.name)
        self.categories.clear()
        self.categories.addItem("All categories", "")
        for name, count in Counter(entry.category for entry in dataset.entries).items():
            self.categories.addItem(f"{name} ({count:,})", name)
        self.splits.setCurrentIndex(0)
        self.splits.setVisible(not self._library.shows_samples)
        self.search.clear()

    def _show_inputs(self) -> None:
        library = self._library
        self.inputs.clear()
        for variant in library.variants(library.index):
            self.inputs.addItem(f"Partial input {variant}", variant)
        if library.dataset and library.dataset.has_truth:
            self.inputs.addItem("Complete shape", None)
        self.inputs.setVisible(self.inputs.count() > 1)
        last = self.inputs.count() - 1
        chosen = last if library.variant is None else self.inputs.findData(library.variant)
        self.inputs.setCurrentIndex(max(chosen, 0))

    def _show_count(self) -> None:
        count = len(self._library.listing)
        self.count.setText({0: "No shape matches", 1: "1 shape"}.get(count, f"{count:,} shapes"))
