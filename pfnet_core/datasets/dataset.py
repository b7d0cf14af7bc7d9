"""A data set as one HDF5 file: a table of the shapes, and their points or where those lie."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import h5py
import numpy as np

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.layouts.listing import Listing
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import DeferredShape, Entry, Shape, Split
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Points
from pfnet_core.storage.atomic import replacing
from pfnet_core.taxonomy import UNLABELLED

Subset = Split | Literal["all"]

_COLUMNS = ("id", "category", "split")
_KEPT_SHAPES = 2048


class Dataset:
    """Shapes in order of category and id. Opening reads the table; points are read on demand."""

    def __init__(self, file: Path, source: str | None = None) -> None:
        self.file = file
        self.source = source or str(file)
        """What `open_dataset` takes to open it again."""
        with self._opened() as stored:
            facts = dict(stored.attrs)
            self.name: str = facts["name"]
            self.fingerprint: str = facts["fingerprint"]
            """A hash of the contents, the same wherever the data lies."""
            columns = [stored[column].asstr()[:] for column in _COLUMNS]
            self.entries = [Entry(*row) for row in zip(*columns, strict=True)]
            self.notes: list[str] = list(stored["notes"].asstr()) if "notes" in stored else []
            """Each file or set of labels that was left out, and why."""
            self._root = Path(json.loads(facts["root"])) if "root" in facts else None
            self._offsets = None if self._root else stored["offsets"][:]
        known = facts.get("benchmark") if self._root else self.name
        self.benchmark = next((each for each in Benchmark if each == known), None)
        self.has_partials = bool(facts.get("has_partials"))
        """Whether it comes with partial clouds of its own."""
        self.has_truth = bool(facts.get("has_truth", True))
        """If not, a shape's points are those of its partial cloud."""
        self.has_own_splits = bool(facts.get("has_own_splits", True))
        """False for a folder of pairs without split folders."""

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Shape:
        return self.read([index])[0]

    def indices(self, split: Subset, per_category: int | None = None) -> list[int]:
        """Where a split's shapes are, or each category's first few. An empty split is an error."""
        if per_category is not None and per_category < 1:
            raise PFNetError("The number of shapes per category must be at least 1.")
        found = defaultdict(list)
        for index, entry in enumerate(self.entries):
            if split in (entry.split, "all"):
                found[entry.category].append(index)
        if not found:
            raise PFNetError(f"{self.name} has no shapes in its {split} split.")
        return [index for indices in found.values() for index in indices[:per_category]]

    def read(self, indices: Iterable[int]) -> list[Shape]:
        if self._offsets is None:
            return list(map(self._read_in_place, indices))
        starts, ends = self._offsets[:-1], self._offsets[1:]
        with self._opened() as stored:
            points, parts = stored["points"], stored["parts"]
            spans = ((self.entries[index], slice(starts[index], ends[index])) for index in indices)
            return [Shape(entry, points[span], parts[span]) for entry, span in spans]

    def read_lazily(self, indices: Iterable[int]) -> list[Shape]:
        """As `read`, but the shapes of a set that is read in place wait until they are used."""
        if self._root is None:
            return self.read(indices)
        read = lru_cache(_KEPT_SHAPES)(self._read_in_place)
        return [DeferredShape(self.entries[index], partial(read, index)) for index in indices]

    def views(self, index: int) -> list[str]:
        """The names of a shape's stored partial clouds. A single one's may be empty."""
        return list(self._places(index)[1]) if self.has_partials else []

    def partial(self, index: int, view: str) -> Points:
        """A stored partial cloud, in the coordinates of the complete one."""
        assert self._root is not None
        return self._places(index)[1][view].read(self._root)

    def _read_in_place(self, index: int) -> Shape:
        assert self._root is not None
        complete, partials = self._places(index)
        points = (complete or next(iter(partials.values()))).read(self._root)
        return Shape(self.entries[index], points, np.full(len(points), UNLABELLED, np.uint8))

    def _places(self, index: int) -> tuple[Place | None, dict[str, Place]]:
        with self._opened() as stored:
            complete, partials = json.loads(stored["places"][index])
        return complete and Place(*complete), {n: Place(*each) for n, each in partials.items()}

    @contextmanager
    def _opened(self) -> Iterator[h5py.File]:
        try:
            with h5py.File(self.file, locking=False) as stored:
                yield stored
        except (OSError, KeyError) as error:
            raise PFNetError(
                f"{self.file} is missing or damaged: delete it, and open the data set again."
            ) from error


def write_dataset(
    file: Path, name: str, shapes: Iterable[Shape], notes: Sequence[str] = ()
) -> None:
    ordered = sorted(shapes, key=lambda shape: (shape.entry.category, shape.entry.id))
    points = np.concatenate([shape.points for shape in ordered], dtype=np.float32)
    parts = np.concatenate([shape.parts for shape in ordered]).astype(np.uint8)
    digest = hashlib.sha256(points.data)
    digest.update(parts.data)
    with replacing(file) as temporary, h5py.File(temporary, "w") as stored:
        # Checksummed, so that a damaged file is noticed rather than trained on.
        for key, array in (("points", points), ("parts", parts)):
            chunk = (min(len(array), 4096), *array.shape[1:])
            stored.create_dataset(key, data=array, chunks=chunk, fletcher32=True)
        stored["offsets"] = np.cumsum([0] + [len(shape.points) for shape in ordered])
        for column in _COLUMNS:
            digest.update("/".join(getattr(shape.entry, column) for shape in ordered).encode())
        _write_table(stored, [shape.entry for shape in ordered], notes)
        stored.attrs.update(name=name, fingerprint=digest.hexdigest()[:16])


def write_index(file: Path, listing: Listing, fingerprint: str) -> None:
    """The table alone, for a data set that is read in place."""
    records = sorted(listing.records, key=lambda each: (each.entry.category, each.entry.id))
    with replacing(file) as temporary, h5py.File(temporary, "w") as stored:
        _write_table(stored, [record.entry for record in records], listing.notes)
        stored["places"] = [json.dumps([each.complete, each.partials]) for each in records]
        stored.attrs.update(
            name=listing.name.encode(errors="replace").decode(),
            fingerprint=fingerprint,
            root=json.dumps(str(listing.root)),
            benchmark=str(listing.benchmark or ""),
            has_partials=any(record.partials for record in records),
            has_truth=all(record.complete for record in records),
            has_own_splits=listing.has_own_splits,
        )


def _write_table(stored: h5py.File, entries: Sequence[Entry], notes: Sequence[str]) -> None:
    for column in _COLUMNS:
        stored[column] = [getattr(entry, column) for entry in entries]
    if notes:
        stored["notes"] = [note.encode(errors="replace").decode() for note in notes]
