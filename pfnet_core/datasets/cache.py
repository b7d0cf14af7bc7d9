"""Opening a data set: converting or indexing it once, and finding that file again."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from pfnet_core.datasets.dataset import Dataset, write_dataset, write_index
from pfnet_core.datasets.first_edition import FirstEditionFolder
from pfnet_core.datasets.layouts import Listing, benchmark_folder, list_benchmark, list_pairs
from pfnet_core.datasets.layouts.leaks import without_leaks
from pfnet_core.datasets.organics import organic
from pfnet_core.datasets.own import OwnFolder
from pfnet_core.datasets.prisms import prism
from pfnet_core.datasets.props import prop
from pfnet_core.datasets.shapenet import ShapeNetSource
from pfnet_core.datasets.solids import solid
from pfnet_core.errors import PFNetError
from pfnet_core.storage.assets import SAMPLES_FILE
from pfnet_core.storage.run_folder import RunFolder

SAMPLES = "samples"
"""Stands for the bundled sample shapes wherever a data set's path is expected."""

_GENERATORS = {"solids": solid, "props": prop, "organics": organic, "prisms": prism}
"""By the names that stand for the generated shapes, which are made at their first use."""
BUILT_IN = SAMPLES, *_GENERATORS

EDITION = 2
"""Of the rules by which a folder becomes a data set. A run keeps those that it started with."""

_GENERATED_VERSION, _GENERATED_COUNT = 1, 6300
_HASHED_FILES, _HASHED_BYTES = 256, 16_384

Progress = Callable[[int, int], None]
"""Called with how many are done, and of how many."""


def cache_folder() -> Path:
    return Path(os.environ.get("PFNET_CACHE") or user_cache_path("pfnet-workbench", False))


def open_dataset(
    path: str | Path, progress: Progress | None = None, *, edition: int = EDITION
) -> Dataset:
    """Open a benchmark, ShapeNet-Part, a folder of shapes or of pairs, or a built-in data set.

    Benchmarks and pairs are read in place. The others are converted into the cache by the first
    call, and by any call after their files have changed.
    """
    if path == SAMPLES:
        return Dataset(SAMPLES_FILE, SAMPLES)
    progress = progress or (lambda done, total: None)
    if path in _GENERATORS:
        return _open_generated(str(path), progress)
    path = Path(path).expanduser().resolve()
    if not path.exists():
        raise PFNetError(f"There is no data set at {path}: no such file or folder.")
    if edition == 1 and not ShapeNetSource.is_at(path):
        files, _ = _files_at(path)
        return _converted(FirstEditionFolder(path, files), files, progress, " in edition 1")
    path = benchmark_folder(path)
    if listing := list_benchmark(path):
        return _in_place(path, listing)
    files, runs = _files_at(path)
    if path.is_dir() and (listing := list_pairs(path, files)):
        dataset = _in_place(path, listing) if listing.benchmark else _own_pairs(listing, progress)
    else:
        source = ShapeNetSource(path) if ShapeNetSource.is_at(path) else OwnFolder(path, files)
        dataset = _converted(source, files, progress)
    dataset.notes += [f"{run} is a training run." for run in runs]
    return dataset


def _converted(
    source: ShapeNetSource | OwnFolder, files: list[str], progress: Progress, variant: str = ""
) -> Dataset:
    return _cached(
        source.path,
        f"{source.version} {_stamp(files)}",
        lambda file: write_dataset(file, source.name, source.read(progress), source.notes),
        variant,
    )


def _own_pairs(listing: Listing, progress: Progress) -> Dataset:
    def write(file: Path) -> None:
        checked = without_leaks(listing, progress)
        write_index(file, checked, _fingerprint(checked))

    files = [str(listing.root / each.complete.file) for each in listing.records if each.complete]
    return _cached(listing.root, f"{listing!a} {_stamp(files)}", write)


def _stamp(files: list[str]) -> str:
    stats = zip(files, map(os.stat, files), strict=True)
    return "\n".join(f"{file} {stat.st_size} {stat.st_mtime_ns}" for file, stat in stats)


def _in_place(path: Path, listing: Listing) -> Dataset:
    if not listing.records:
        raise PFNetError(f"The data set at {path} lists no shapes.")
    fingerprint = _fingerprint(listing)
    stamp = f"{fingerprint} {listing.name} {listing.notes}"
    return _cached(path, stamp, lambda file: write_index(file, listing, fingerprint))


def _fingerprint(listing: Listing) -> str:
    """Of the table, the complete files' sizes and a few files' first bytes: all would be slow."""
    table = [
        (each.entry.id, each.entry.category, each.entry.split, each.complete, each.partials)
        for each in listing.records
    ]
    digest = hashlib.sha256(json.dumps(table).encode())
    places = (each.complete or next(iter(each.partials.values())) for each in listing.records)
    files = [listing.root / name for name in dict.fromkeys(place.file for place in places)]
    if missing := [file for file in files if not file.is_file()]:
        more = f", and so are {len(missing) - 1:,} more" if missing[1:] else ""
        raise PFNetError(f"The data set is incomplete: {missing[0]} is missing{more}.")
    digest.update(str([file.stat().st_size for file in files]).encode())
    for file in files[:: len(files) // _HASHED_FILES + 1]:
        with file.open("rb") as stream:
            digest.update(stream.read(_HASHED_BYTES))
    return digest.hexdigest()[:16]


def _cached(path: Path, stamp: str, write: Callable[[Path], None], variant: str = "") -> Dataset:
    """The file for `path`, which is written again whenever `stamp` changes.

    A `variant` has a file of its own, since another process may be reading the usual one.
    """
    location = _short_hash(f"{path}{variant}")
    file = cache_folder() / f"{location}-{_short_hash(stamp)}.h5"
    with suppress(PFNetError):  # missing or damaged: convert again
        return Dataset(file, str(path))
    write(file)
    for outdated in set(cache_folder().glob(f"{location}-*.h5")) - {file}:
        outdated.unlink(missing_ok=True)
    return Dataset(file, str(path))


def _open_generated(name: str, progress: Progress) -> Dataset:
    file = cache_folder() / f"{name}-{_GENERATED_VERSION}.h5"
    with suppress(PFNetError):
        return Dataset(file, name)
    shapes = []
    for number in range(_GENERATED_COUNT):
        progress(number + 1, _GENERATED_COUNT)
        shapes.append(_GENERATORS[name](number))
    write_dataset(file, f"Generated {name}", shapes)
    return Dataset(file, name)


def _files_at(path: Path) -> tuple[list[str], list[str]]:
    """All but the hidden ones and dead links; and apart, the runs that lie among the data."""
    if not path.is_dir():
        return [str(path)], []
    files, runs = [], []
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = [name for name in inner if name[0] != "."]
        if RunFolder(Path(folder)).is_among(names):
            runs.append(folder)
            inner.clear()
        else:
            files += [f"{folder}/{name}" for name in names if name[0] != "."]
    return sorted(filter(os.path.isfile, files)), sorted(runs)


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
