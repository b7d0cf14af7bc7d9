"""A data set as one HDF5 file: all points end to end, and a table of the shapes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from pfnet_core.datasets.shape import Entry, Shape, Split
from pfnet_core.errors import PFNetError
from pfnet_core.storage.atomic import replacing

_COLUMNS = ("id", "category", "split")


class Dataset:
    """Shapes in order of category and id. Opening reads the table; points are read on demand."""

    def __init__(self, file: Path, source: str | None = None) -> None:
        self.file = file
        self.source = source or str(file)
        """What `open_dataset` takes to open it again."""
        with self._opened() as stored:
            self.name: str = stored.attrs["name"]
            self.fingerprint: str = stored.attrs["fingerprint"]
            """A hash of the contents, the same wherever the data lies."""
            columns = [stored[column].asstr()[:] for column in _COLUMNS]
            self.entries = [Entry(*row) for row in zip(*columns, strict=True)]
            self.notes: list[str] = list(stored["notes"].asstr()) if "notes" in stored else []
            """Each file or set of labels that was left out, and why."""
            self._offsets = stored["offsets"][:]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Shape:
        return self.read([index])[0]

    def indices(self, split: Split, per_category: int | None = None) -> list[int]:
        """Where a split's shapes are, or each category's first few. An empty split is an error."""
        if per_category is not None and per_category < 1:
            raise PFNetError("The number of shapes per category must be at least 1.")
        found = defaultdict(list)
        for index, entry in enumerate(self.entries):
            if entry.split == split:
                found[entry.category].append(index)
        if not found:
            raise PFNetError(f"{self.name} has no shapes in its {split} split.")
        return [index for indices in found.values() for index in indices[:per_category]]

    def read(self, indices: Iterable[int]) -> list[Shape]:
        starts, ends = self._offsets[:-1], self._offsets[1:]
        with self._opened() as stored:
            points, parts = stored["points"], stored["parts"]
            spans = ((self.entries[index], slice(starts[index], ends[index])) for index in indices)
            return [Shape(entry, points[span], parts[span]) for entry, span in spans]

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
            values = [getattr(shape.entry, column) for shape in ordered]
            stored[column] = values
            digest.update("/".join(values).encode())
        if notes:
            stored["notes"] = [note.encode(errors="replace").decode() for note in notes]
        stored.attrs.update(name=name, fingerprint=digest.hexdigest()[:16])
