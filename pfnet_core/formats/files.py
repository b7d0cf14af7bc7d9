"""Choosing a file's reader or writer, and the checks that all of them share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats import text
from pfnet_core.formats.common import check_count
from pfnet_core.geometry import Cloud
from pfnet_core.storage.atomic import replacing

_MODULES = {
    ".ply": "ply",
    ".pcd": "pcd",
    **dict.fromkeys((".las", ".laz"), "las"),
    **dict.fromkeys((".xyz", ".pts", ".csv", ".txt", ".asc", ".tsv"), "text"),
    **dict.fromkeys((".npy", ".npz"), "arrays"),
    **dict.fromkeys((".obj", ".off", ".stl"), "meshes"),
}
READABLE = tuple(_MODULES)
WRITABLE = (".ply", ".pcd", ".las", ".laz", ".xyz", ".csv", ".txt", ".npz")
_LAST_NUMBER = re.compile(rb"[\s,;]-?\d+(?:\.(\d*))?\s*$")
_LINES_TO_COMPARE = 10


def read_cloud(path: str | Path, columns: Sequence[str | int] | None = None) -> Cloud:
    """Read a whole file, or refuse it. A mesh is sampled by area.

    Args:
        columns: a text table's x, y and z, by name or by number from 1, if it is ambiguous.
    """
    path = Path(path).expanduser()
    module = _MODULES.get(path.suffix.lower())
    with path.open("rb") as file:
        start = file.read(64)
    try:
        if module is None:
            raise PFNetError(f"the known kinds are {', '.join(READABLE)}")
        if not start:
            raise PFNetError("the file is empty")
        if start.startswith(b"version https://git-lfs"):
            raise PFNetError("it is a Git LFS pointer, not the data; fetch that with git lfs pull")
        _check_last_number(path)
        if module == "text":
            return _finite(text.read(path, columns))
        return _finite(import_module(f"{__package__}.{module}").read(path))
    except PFNetError as error:
        error.args = (f"Cannot read {path}: {error}.",)
        raise
    except MemoryError as error:
        raise PFNetError(f"Cannot read {path}: there is not enough memory.") from error
    except Exception as error:  # parsers raise whatever the bytes lead them to
        cause = str(error).partition("\n")[0].rstrip(".")[:200]
        raise PFNetError(f"Cannot read {path}: it is damaged or cut short ({cause}).") from error


def check_writable(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in WRITABLE:
        raise PFNetError(f"Cannot write {path}: its name must end in {', '.join(WRITABLE)}.")
    if path.exists() and not overwrite:
        raise PFNetError(f"{path} already exists: choose another name, or ask to overwrite it.")


def write_cloud(path: str | Path, cloud: Cloud, *, overwrite: bool = False) -> None:
    """Write the format that the name ends in. If that fails, an earlier file stays whole."""
    path = Path(path).expanduser()
    check_writable(path, overwrite=overwrite)
    suffix = path.suffix.lower()
    try:
        with replacing(path) as temporary, temporary.open("w+b") as file:
            import_module(f"{__package__}.{_MODULES[suffix]}").write(file, cloud, suffix)
    except PFNetError as error:
        raise PFNetError(f"Cannot write {path}: {error}.") from error
    except OSError as error:
        raise PFNetError(f"Cannot write {path}: {error.strerror or error}.") from error


def _check_last_number(path: Path) -> None:
    """Text that is cut off inside its last number has as many points as it should."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, 2) - 4096, 0))
        lines = file.read().split(b"\n")[-_LINES_TO_COMPARE:]
    endings = [_LAST_NUMBER.search(line) for line in lines]
    *others, last = (len(found[1] or "") if found else None for found in endings)
    usual = others[0] if len(others) == _LINES_TO_COMPARE - 1 and len(set(others)) == 1 else None
    if usual and last is not None and last < usual and not lines[-1][-1:].isspace():
        raise PFNetError("it seems cut short in its last number; if not, end it with a line break")


def _finite(cloud: Cloud) -> Cloud:
    check_count(len(cloud))
    finite = np.asarray(np.isfinite(cloud.points).all(axis=1))
    if not finite.any():
        raise PFNetError("none of its points is finite" if len(cloud) else "it holds no points")
    return cloud if finite.all() else replace(cloud[finite], dropped=int((~finite).sum()))
