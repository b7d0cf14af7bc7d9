"""ModelNet (Wu et al., 2015) in its three published layouts.

off   <category>/<split>/<category>_0001.off, with Z up
txt   <category>/<category>_0001.txt, listed in modelnet40_<split>.txt
hdf5  ply_data_<split><n>.h5 with data and label, and shape_names.txt
"""

from collections.abc import Iterator
from pathlib import Path

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.layouts.listing import Listing, Record, lines_of, opened, with_validation
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import Entry, Split
from pfnet_core.datasets.synsets import category_named

_SPLITS: tuple[Split, ...] = ("train", "test")


def is_at(path: Path) -> bool:
    return _is_hdf5(path) or bool(_list_prefix(path)) or next(_meshes(path), None) is not None


def list_at(path: Path) -> Listing:
    records = list((_rows if _is_hdf5(path) else _tables if _list_prefix(path) else _meshes)(path))
    count = len({record.entry.category for record in records})
    name = f"{Benchmark.MODELNET}{count if count in (10, 40) else ''}"
    return Listing(path, name, Benchmark.MODELNET, with_validation(records))


def _is_hdf5(path: Path) -> bool:
    return (path / "shape_names.txt").is_file() and any(path.glob("ply_data_*.h5"))


def _list_prefix(path: Path) -> str | None:
    present = (name for name in ("modelnet40", "modelnet10") if any(path.glob(f"{name}_t*.txt")))
    return next(present, None)


def _entry(id_: str, label: str, split: Split) -> Entry:
    return Entry(id_, category_named(label.capitalize()).replace("_", " "), split)


def _meshes(path: Path) -> Iterator[Record]:
    for split in _SPLITS:
        for file in sorted(path.glob(f"*/{split}/*_[0-9][0-9][0-9][0-9].off")):
            if (label := file.parents[1].name) == file.stem.rpartition("_")[0]:
                place = Place(file.relative_to(path).as_posix(), "z-up")
                yield Record(_entry(file.stem, label, split), place)


def _tables(path: Path) -> Iterator[Record]:
    for split in _SPLITS:
        for id_ in lines_of(path / f"{_list_prefix(path)}_{split}.txt"):
            label = id_.rpartition("_")[0]
            yield Record(_entry(id_, label, split), Place(f"{label}/{id_}.txt", "table"))


def _rows(path: Path) -> Iterator[Record]:
    names = lines_of(path / "shape_names.txt")
    for split in _SPLITS:
        for file in sorted(path.glob(f"ply_data_{split}*.h5")):
            with opened(file) as stored:
                labels = [names[int(label)] for label in stored["label"][:].ravel()]
            for row, label in enumerate(labels):
                id_ = f"{file.stem.removeprefix('ply_data_')}-{row:04}"
                yield Record(_entry(id_, label, split), Place(file.name, "row", ("data", row)))
