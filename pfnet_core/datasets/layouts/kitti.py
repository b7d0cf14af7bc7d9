"""KITTI's cars as PCN cut them out (Yuan et al., 2018): lidar points and boxes, with no truth."""

from pathlib import Path

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.layouts.listing import Listing, Record
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import Entry


def is_at(path: Path) -> bool:
    return (path / "cars").is_dir() and (path / "bboxes").is_dir()


def list_at(path: Path) -> Listing:
    records, notes = [], []
    for file in sorted((path / "cars").glob("[!.]*.pcd")):
        if (path / (box := f"bboxes/{file.stem}.txt")).is_file():
            place = Place(f"cars/{file.name}", "boxed", (box,))
            records.append(Record(Entry(file.stem, "Car", "test"), None, {"": place}))
        else:
            notes.append(f"{file} has no {box}.")
    return Listing(path, Benchmark.KITTI, Benchmark.KITTI, records, notes)
