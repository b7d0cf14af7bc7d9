"""The open data set, the filter on it, and the chosen shape."""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from psygnal import Signal

from pfnet_core.datasets import SAMPLES, Dataset, Entry, open_dataset
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.conventions import own_protocol
from pfnet_core.evaluation.pairs import corner_views
from pfnet_core.evaluation.protocols import is_pair
from workbench.processes.child import report_progress
from workbench.processes.priority import Priority
from workbench.processes.worker import Job, Worker
from workbench.state.document import ShapeName

_FIRST_SAMPLE = "sample-dining-chair"


class Settings(Protocol):
    """What lasts from one start to the next, as Qt's `QSettings` keeps it."""

    def value(self, key: str, default: Any = None, /, type: Any = None) -> Any: ...

    def setValue(self, key: str, value: Any, /) -> None: ...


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


class Library:
    dataset_changed = Signal()
    listing_changed = Signal()
    index_changed = Signal()
    chosen = Signal(ShapeName)
    offered = Signal()
    """`current` may be shown, if nothing else is."""
    converting = Signal(object)
    """The share that is done, or None once the conversion is over."""
    noted = Signal(list)
    """With what a folder of the user's own had to leave out."""
    failed = Signal(str)

    def __init__(self, settings: Settings) -> None:
        self.dataset: Dataset | None = None
        self.filter = Filter()
        self.listing: list[int] = []
        """The indices that pass the filter."""
        self.index = 0
        self.variant: str | None = None
        """Which of a benchmark's inputs to open, if a shape has it. None is the complete shape."""
        self.reader = Worker("data", Priority.WINDOW)  # ahead of the model, for the first picture
        # Its own process, so that browsing goes on during a conversion.
        self._opener = Worker("data conversion", Priority.WINDOW)
        self._settings = settings
        self._opener.start()
        self.reader.start()

    @property
    def shows_samples(self) -> bool:
        return self.dataset is not None and self.dataset.source == SAMPLES

    def variants(self, index: int) -> list[str]:
        """The names of a shape's inputs under its data set's own protocol, if that has any."""
        if self.dataset is None or not is_pair(protocol := own_protocol(self.dataset)):
            return []
        return self.dataset.views(index) if protocol == "stored" else corner_views(protocol)

    def name_of(self, index: int) -> ShapeName:
        assert self.dataset is not None
        name, protocol = (
            ShapeName.of(self.dataset, self.dataset.entries[index]),
            own_protocol(self.dataset),
        )
        if self.variant is None or not is_pair(protocol):
            return name
        variants = self.variants(index)
        variant = self.variant if self.variant in variants else variants[0]
        return replace(name, view=protocol, variant=variant)

    def choose_variant(self, variant: str | None) -> None:
        self.variant = variant
        self._choose_current()

    @property
    def current(self) -> ShapeName | None:
        return self.name_of(self.index) if self.dataset else None

    def open(self, path: str | None = None, then: Callable[[], None] | None = None) -> None:
        """Open a data set: by default the last one, and at first the samples.

        One of its shapes is chosen, unless `then` is there to be called instead.
        """
        if path and not then:
            then = self._choose_current
        path = path or str(self._settings.value("data/path", SAMPLES))
        if self._opener.busy:
            self.cancel_opening(fall_back=False)
        work = partial(_open_with_progress, path)
        self._opener.submit(
            Job(work, partial(self._opened, then), self._not_opened, self._progressed)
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
        self.index = index
        self.index_changed.emit()
        self._choose_current()

    def point_at(self, shape: ShapeName) -> None:
        """Follow the open shape, and remember it for the next start."""
        if self.dataset and self.dataset.source == shape.data:
            self._settings.setValue(f"data/shape-{self.dataset.fingerprint}", shape.id)
            with suppress(PFNetError):
                self.index = shape.index_in(self.dataset)
                self.variant = shape.variant if shape.view else None
                self.index_changed.emit()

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

    def _choose_current(self) -> None:
        if self.current:
            self.chosen.emit(self.current)

    def _opened(self, then: Callable[[], None] | None, dataset: Dataset) -> None:
        self.cancel_opening(fall_back=False)
        self._settings.setValue("data/path", dataset.source)
        self._adopt(dataset, then)
        if dataset.notes:
            self.noted.emit(dataset.notes)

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

    def _adopt(self, dataset: Dataset, then: Callable[[], None] | None = None) -> None:
        self.dataset, self.filter = dataset, Filter()
        self.variant = ""
        self.dataset_changed.emit()
        self.set_filter()
        last_id = self._settings.value(f"data/shape-{dataset.fingerprint}", _FIRST_SAMPLE)

        def appeal(index: int) -> tuple[bool, ...]:
            entry = dataset.entries[index]
            return entry.id == last_id, entry.split == "test", entry.category == "Chair"

        self.index = max(self.listing, key=appeal)
        self.index_changed.emit()
        if then:
            then()
        self.offered.emit()


def _open_with_progress(path: str) -> Dataset:
    def report(done: int, total: int) -> None:
        if done % max(1, total // 200) == 0:
            report_progress(done / total)

    return open_dataset(path, report)
