"""What a layout says of a data set, without reading its points."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import h5py

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import Entry, Split
from pfnet_core.datasets.splits import assign_splits
from pfnet_core.errors import PFNetError

_VALIDATION_SHARE = 0.05


@dataclass(frozen=True)
class Record:
    entry: Entry
    complete: Place | None
    partials: dict[str, Place] = field(default_factory=dict)
    """By the view's name, which is empty where an object has only the one."""

    def in_split(self, split: Split) -> "Record":
        return replace(self, entry=replace(self.entry, split=split))


@dataclass(frozen=True)
class Listing:
    root: Path
    name: str
    benchmark: Benchmark | None
    records: list[Record]
    notes: list[str] = field(default_factory=list)
    has_own_splits: bool = True


def with_validation(records: Sequence[Record]) -> list[Record]:
    """A share of the training objects is held out, so that no test object chooses weights."""
    entries = [record.entry for record in records]
    ids, given = [each.id for each in entries], [each.split for each in entries]
    return list(map(Record.in_split, records, assign_splits(ids, given, _VALIDATION_SHARE)))


def lines_of(file: Path) -> list[str]:
    """A list file's names, or none if it is not there."""
    return file.read_text("utf-8-sig", "replace").split() if file.is_file() else []


@contextmanager
def opened(file: Path) -> Iterator[h5py.File]:
    """Blames the file for whatever goes wrong in the block."""
    try:
        with h5py.File(file, locking=False) as stored:
            yield stored
    except (OSError, LookupError, ValueError) as error:
        cause = str(error).strip("'\"").rstrip(".")
        raise PFNetError(f"{file} is damaged or cut short: {cause}.") from error
