"""MVP (Pan et al., 2021): an HDF5 file for each split, with 26 views of every object."""

from pathlib import Path

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.layouts.listing import Listing, Record, opened, with_validation
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import Entry, Split

_VIEWS = 26
_FILES: dict[str, Split] = {"MVP_Train_CP.h5": "train", "MVP_Test_CP.h5": "test"}
_CATEGORIES = (
    *("Airplane", "Cabinet", "Car", "Chair", "Lamp", "Sofa", "Table", "Watercraft"),
    *("Bed", "Bench", "Bookshelf", "Bus", "Guitar", "Motorbike", "Pistol", "Skateboard"),
)


def is_at(path: Path) -> bool:
    return path.name in _FILES or any((path / name).is_file() for name in _FILES)


def list_at(path: Path) -> Listing:
    root = path if path.is_dir() else path.parent
    present = [root / name for name in _FILES if (root / name).is_file()]
    records = [record for file in present for record in _records(file)]
    return Listing(root, Benchmark.MVP, Benchmark.MVP, with_validation(records))


def _records(file: Path) -> list[Record]:
    with opened(file) as stored:
        labels, count = stored["labels"][:].ravel(), len(stored["complete_pcds"])
        if not len(labels) == len(stored["incomplete_pcds"]) == _VIEWS * count:
            raise ValueError(f"each complete cloud should have {_VIEWS} labelled partial ones")
        categories = [_CATEGORIES[int(label)] for label in labels[::_VIEWS]]
    split = _FILES[file.name]
    return [
        Record(
            Entry(f"{split}-{row:04}", category, split),  # it has no ids
            Place(file.name, "row", ("complete_pcds", row)),
            {
                f"{view:02}": Place(file.name, "row", ("incomplete_pcds", _VIEWS * row + view))
                for view in range(_VIEWS)
            },
        )
        for row, category in enumerate(categories)
    ]
