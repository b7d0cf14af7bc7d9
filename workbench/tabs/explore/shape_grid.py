"""The grid of thumbnails. Only those in view are drawn."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QPixmap, QPixmapCache
from PySide6.QtWidgets import QListView

from workbench.figures.thumbnails import draw_thumbnail
from workbench.processes.worker import Job
from workbench.state.document import ShapeName
from workbench.state.library import Library
from workbench.tabs.controls import plain_tooltip
from workbench.viewer.images import to_image

Index = QModelIndex | QPersistentModelIndex
Drawing = partial[NDArray[np.uint8]]

_ICON_SIDE = 76
_CELL = QSize(88, 102)
_OVERSAMPLING = 2
_MAX_WAITING = 96
"""More than fit on a screen. Older requests have been scrolled past, and are replaced."""


class ShapeGrid(QListView):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._shapes = _Shapes(library)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setModel(self._shapes)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setIconSize(QSize(_ICON_SIDE, _ICON_SIDE))
        self.setGridSize(_CELL)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(2 * _CELL.width() + 12)
        self.selectionModel().selectionChanged.connect(self._choose_selected)
        # A click on the one that is marked brings it back, when a file has taken its place.
        self.clicked.connect(lambda index: library.choose(self._shapes.listing[index.row()]))
        library.listing_changed.connect(self._relist)
        library.index_changed.connect(self._follow_library)

    def _relist(self) -> None:
        self._shapes.relist()
        self._follow_library()

    def _follow_library(self) -> None:
        if self._library.index in self._shapes.listing:
            self.setCurrentIndex(
                self._shapes.index(self._shapes.listing.index(self._library.index))
            )

    def _choose_selected(self) -> None:
        for selected in self.selectedIndexes():
            if (index := self._shapes.listing[selected.row()]) != self._library.index:
                self._library.choose(index)


class _Shapes(QAbstractListModel):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.listing: list[int] = []
        self._library = library
        self._requests = 0
        self._wanted: dict[str, Drawing] = {}
        self._waiting: dict[int, str] = {}
        """By the worker's key, the thumbnail that was last asked for under it."""
        self._blank = QPixmap(_ICON_SIDE, _ICON_SIDE)
        self._blank.fill(Qt.GlobalColor.transparent)

    def relist(self) -> None:
        self.beginResetModel()
        self.listing = self._library.listing
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.listing)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if (dataset := self._library.dataset) is None:
            return None
        number = self.listing[index.row()]
        entry = dataset.entries[number]
        match role:
            case Qt.ItemDataRole.DisplayRole if self._library.shows_samples:
                return entry.id.removeprefix("sample-").replace("-", " ")
            case Qt.ItemDataRole.DisplayRole:
                return entry.id[:8] if entry.id.isalnum() else entry.id  # a hash, or a name
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tooltip(f"{entry.category} {entry.id}")
            case Qt.ItemDataRole.SizeHintRole:
                return _CELL - QSize(2, 2)
            case Qt.ItemDataRole.DecorationRole:
                key, pixmap = f"{dataset.fingerprint}/{number}", QPixmap()
                if not QPixmapCache.find(key, pixmap):
                    pixmap = self._blank
                    self._request(key, partial(draw_thumbnail, ShapeName.of(dataset, entry)))
                icon = QIcon(pixmap)
                icon.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt would tint it
                return icon
        return None

    def _request(self, key: str, draw: Drawing) -> None:
        if key not in self._waiting.values():
            self._wanted[key] = draw
            QTimer.singleShot(0, self, self._submit)

    def _submit(self) -> None:
        """Last first: the worker takes the newest job, and the grid should fill from the top."""
        while self._wanted:
            key, draw = self._wanted.popitem()
            self._requests += 1
            slot = self._requests % _MAX_WAITING
            self._waiting[slot] = key
            # A thumbnail that fails stays blank. Choosing its shape then says why.
            work = partial(draw, _ICON_SIDE * _OVERSAMPLING)
            self._library.reader.submit(Job(work, partial(self._store, key)), slot)

    def _store(self, key: str, pixels: NDArray[np.uint8]) -> None:
        pixmap = QPixmap.fromImage(to_image(pixels))
        QPixmapCache.insert(key, pixmap)
        self._waiting = {slot: other for slot, other in self._waiting.items() if other != key}
        if self.listing:
            self.dataChanged.emit(self.index(0), self.index(len(self.listing) - 1))
