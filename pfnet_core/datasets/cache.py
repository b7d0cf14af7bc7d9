"""Converting a published data set once, and finding the converted copy again."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from pfnet_core.datasets.dataset import Dataset, write_dataset
from pfnet_core.datasets.shapenet import ShapeNetSource
from pfnet_core.errors import PFNetError
from pfnet_core.storage.assets import SAMPLES_FILE

SAMPLES = "samples"
"""Stands for the bundled sample shapes wherever a data set's path is expected."""

SHAPENET = "ShapeNet-Part"

_CACHE_VERSION = 1

Progress = Callable[[int, int], None]
"""Called with how many are done, and of how many."""


def cache_folder() -> Path:
    return Path(os.environ.get("PFNET_CACHE") or user_cache_path("pfnet-workbench", False))


def open_dataset(path: str | Path, progress: Progress | None = None) -> Dataset:
    """Open ShapeNet-Part from its folder or zip, or the bundled "samples".

    The first call converts it into the cache, and so does any call after its files have changed.
    """
    if path == SAMPLES:
        return Dataset(SAMPLES_FILE, SAMPLES)
    source = ShapeNetSource(Path(path).expanduser().resolve())
    location = _short_hash(str(source.path))
    file = cache_folder() / f"{location}-{_short_hash(f'{_CACHE_VERSION} {source.stamp()}')}.h5"
    with suppress(PFNetError):  # missing or damaged: convert again
        return Dataset(file, str(source.path))
    write_dataset(file, SHAPENET, source.read(progress or (lambda done, total: None)))
    for outdated in set(cache_folder().glob(f"{location}-*.h5")) - {file}:
        outdated.unlink(missing_ok=True)
    return Dataset(file, str(source.path))


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
