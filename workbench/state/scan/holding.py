"""The whole cloud under its edits, which the scan's process alone holds. Imports no Qt."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from pfnet_core import Cloud, PFNetError, read_cloud
from pfnet_core.geometry import Points
from pfnet_core.scans.edits import Edit, Edited
from pfnet_core.scans.filling import sample_rows
from workbench.state.scan.setup import ScanFile

_FINGERPRINT_BYTES = 2**20


def fingerprint(path: str) -> str:
    with Path(path).open("rb") as file:
        start = hashlib.sha256(file.read(_FINGERPRINT_BYTES)).hexdigest()[:16]
        return f"{file.seek(0, 2)}-{start}"


def is_as_opened(file: ScanFile) -> bool:
    return Path(file.path).is_file() and fingerprint(file.path) == file.fingerprint


def let_go() -> None:
    for cached in (_read, edited, sample):
        cached.cache_clear()


@lru_cache(maxsize=6)
def edited(file: ScanFile, edits: tuple[Edit, ...]) -> Edited:
    if edits:
        return edited(file, edits[:-1]).after(edits[-1])
    return Edited.of(_read(file))


@lru_cache(maxsize=2)
def sample(file: ScanFile, edits: tuple[Edit, ...]) -> tuple[Points, int]:
    """Of the measured and the accepted points alike, and how many it stands for."""
    scan = edited(file, edits)
    measured, total = len(scan.rows), len(scan.rows) + len(scan.new)
    old, new = np.split(rows := sample_rows(total), [np.searchsorted(rows, measured)])
    return np.concatenate([scan.source.points[scan.rows[old]], scan.new[new - measured]]), total


@lru_cache(maxsize=1)
def _read(file: ScanFile) -> Cloud:
    if fingerprint(file.path) != file.fingerprint:
        raise PFNetError(f"{file.path} has changed since it was opened: open it again.")
    return read_cloud(file.path, file.columns)
