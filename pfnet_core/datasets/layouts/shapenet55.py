"""ShapeNet-55, -34 and -Unseen21 (Yu et al., 2021): lists of the clouds in one shapenet_pc."""

import re
from pathlib import Path

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.layouts.listing import Listing, Record, lines_of, with_validation
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import Entry, Split
from pfnet_core.datasets.synsets import category_named
from pfnet_core.errors import PFNetError

_CLOUDS = "shapenet_pc"
_LISTS = (Benchmark.SHAPENET_55, Benchmark.SHAPENET_34, Benchmark.UNSEEN_21)
_NAME = re.compile(r"(\d{8})-([\w-]+)\.npy")


def is_at(path: Path) -> bool:
    is_list = path.name in _LISTS and (path / "test.txt").is_file()
    return is_list or path.name == _CLOUDS or (path / _CLOUDS).is_dir()


def list_at(path: Path) -> Listing:
    """`path` is one list's folder, or the folder above, which stands for the first list in it."""
    root = path if (path / _CLOUDS).is_dir() else path.parent
    if not (root / _CLOUDS).is_dir():
        raise PFNetError(f"{path} lists clouds, but there is no {_CLOUDS} folder beside it.")
    chosen = [each for each in _LISTS if path.name == each and path != root]
    if not (present := chosen or [each for each in _LISTS if (root / each).is_dir()]):
        raise PFNetError(
            f"{root} has no ShapeNet-55, ShapeNet-34 or ShapeNet-Unseen21 folder with the lists: "
            "copy them from PoinTr's data/ShapeNet55-34."
        )
    test, train = (_records(root / present[0], split) for split in ("test", "train"))
    # ShapeNet files some objects under two categories, and so perhaps in both lists.
    tested = {record.entry.id for record in test}
    train = [record for record in train if record.entry.id not in tested]
    return Listing(root, present[0], present[0], with_validation(test + train))


def _records(folder: Path, split: Split) -> list[Record]:
    records = []
    for name in lines_of(file := folder / f"{split}.txt"):
        if not (found := _NAME.fullmatch(name)):
            raise PFNetError(f"{file} should list names like SYNSET-ID.npy, not {name[:60]!r}.")
        entry = Entry(found[2], category_named(found[1]), split)
        records.append(Record(entry, Place(f"{_CLOUDS}/{name}")))
    return records
