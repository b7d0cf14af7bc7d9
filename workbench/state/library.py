"""The open data set, the filter on it, and the chosen shape."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, QSettings, Signal

from pfnet_core.datasets import SAMPLES, Dataset, Entry, Shape, open_dataset
from pfnet_core.errors import PFNetError
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state import reading

_FIRST_SAMPLE = "sample-dining-chair"


@dataclass(frozen=True)
class Filter:
    """An empty field lets everything through."""

    category: str = ""
    split: str = ""
    search: str = ""

    def select(self, entries: list[Entry]) -> list[int]:
        words = self.search.lower().replace("aero", "air").split()
        return [
            index
            for index, entry in enumerate(entries)
            if self.category in ("", entry.category)
            and self.split in ("", entry.split)
            and all(word in f"{entry.category}/{entry.id}".lower() for word in words)
        ]


class Library(QObject):
    opening = Signal()
    dataset_changed = Signal()
    listing_changed = Signal()
    index_changed = Signal()
    shape_arrived = Signal(Shape)
    converting = Signal(object)
    """The share that is done, or None once the conversion is over."""
    noted = Signal(list)
    """With what a folder of the user's own had to leave out."""
    failed = Signal(str)

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self.dataset: Dataset | None = None
        self.filter = Filter()
        self.listing: list[int] = []
        """The indices that pass the filter."""
        self.index = 0
        self.reader = Worker("data", Priority.WINDOW)  # ahead of the model, for the first picture
        # Its own process, so that browsing goes on during a conversion.
        self._opener = Worker("data conversion", Priority.WINDOW)
        self._settings = settings
        self._opener.start()
        self.reader.start()

    @property
    def shows_samples(self) -> bool:
        return self.dataset is not None and self.dataset.source == SAMPLES

    def open(self, path: str | None = None, find: Callable[[Dataset], int] | None = None) -> None:
        """Open a data set: by default the last one, and at first the samples.

        `find` says which of its shapes to show.
        """
        path = path or str(self._settings.value("data/path", SAMPLES))
        if self._opener.busy:
            self.cancel_opening(fall_back=False)
        self.opening.emit()
        work = partial(reading.open_with_progress, path)
        self._opener.submit(
            Job(work, partial(self._opened, find), self._not_opened, self._progressed)
        )

    def cancel_opening(self, *, fall_back: bool = True) -> None:
        self._opener.stop()
        self.converting.emit(None)
        if fall_back:
            self._fall_back_on_samples()

    def set_filter(self, **fields: str) -> None:
        self.filter = replace(self.filter, **fields)
        self.listing = self.filter.select(self.dataset.entries) if self.dataset else []
        self.listing_changed.emit()

    def choose(self, index: int) -> None:
        if self.dataset is None:
            return
        self.index = index
        self.index_changed.emit()
        work = partial(reading.read_shape, self.dataset.file, index)
        self.reader.submit(Job(work, self._arrived, self.failed.emit), key="shape")

    def step(self, by: int) -> None:
        """Go forward or back in the listing, and around its ends."""
        if self.index in self.listing:
            self.choose(self.listing[(self.listing.index(self.index) + by) % len(self.listing)])
        elif self.listing:
            self.choose(self.listing[0 if by > 0 else -1])

    def choose_at_random(self) -> None:
        if others := [index for index in self.listing if index != self.index]:
            self.choose(random.choice(others))

    def shut_down(self) -> None:
        self._opener.stop()
        self.reader.stop()

    def _opened(self, find: Callable[[Dataset], int] | None, dataset: Dataset) -> None:
        self.cancel_opening(fall_back=False)
        self._settings.setValue("data/path", dataset.source)
        self._adopt(dataset)
        if dataset.notes:
            self.noted.emit(dataset.notes)
        if find:
            try:
                self.choose(find(dataset))
            except PFNetError as error:
                self.failed.emit(str(error))

    def _not_opened(self, reason: str) -> None:
        self.cancel_opening()
        self.failed.emit(reason)

    def _progressed(self, share: float) -> None:
        self.converting.emit(share)
        self._fall_back_on_samples()

    def _fall_back_on_samples(self) -> None:
        """Rather than an empty window. They do not replace the remembered data set."""

        def adopt_if_still_empty(samples: Dataset) -> None:
            if self.dataset is None:
                self._adopt(samples)

        if self.dataset is None:
            job = Job(partial(open_dataset, SAMPLES), adopt_if_still_empty, self.failed.emit)
            self.reader.submit(job, key=SAMPLES)

    def _adopt(self, dataset: Dataset) -> None:
        self.dataset, self.filter = dataset, Filter()
        self.dataset_changed.emit()
        self.set_filter()
        last_id = self._settings.value(f"data/shape-{dataset.fingerprint}", _FIRST_SAMPLE)

        def appeal(index: int) -> tuple[bool, ...]:
            entry = dataset.entries[index]
            return entry.id == last_id, entry.split == "test", entry.category == "Chair"

        self.choose(max(self.listing, key=appeal))

    def _arrived(self, shape: Shape) -> None:
        if self.dataset and shape.entry == self.dataset.entries[self.index]:
            self._settings.setValue(f"data/shape-{self.dataset.fingerprint}", shape.entry.id)
            self.shape_arrived.emit(shape)
