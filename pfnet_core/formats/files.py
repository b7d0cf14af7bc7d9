"""Reading and writing a file of any format, with the checks that all of them share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats.ends import check_ends
from pfnet_core.formats.kinds import COPC, FORMATS, READABLE, WRITABLE
from pfnet_core.formats.rows import as_rows, from_rows
from pfnet_core.formats.storing import field_labels
from pfnet_core.geometry import Cloud, Mesh
from pfnet_core.geometry.fields import ADDED, NORMAL
from pfnet_core.storage.atomic import replacing

_LABELS_SHOWN = 8


def read_cloud(
    path: str | Path,
    columns: Sequence[str | int] | None = None,
    *,
    intrinsics: Sequence[float] | None = None,
) -> Cloud:
    """Read a whole file, or refuse it. A mesh is kept, and sampled by area for the points.

    Args:
        columns: a table's x, y and z, by name or by number from 1, if it is ambiguous.
        intrinsics: a depth image's fx, fy, cx and cy, if no file beside it has them.
    """
    path = Path(path).expanduser()
    kind = FORMATS.get(path.suffix.lower())
    path.open("rb").close()  # a file that is missing or locked is the system's error, as it came
    with _as_sentence(f"Cannot read {path}", "it is damaged or cut short"):
        if kind is None:
            raise PFNetError(f"the known kinds are {', '.join(READABLE)}")
        check_ends(path, kind)
        told = {"text": columns, "arrays": columns, "depth": intrinsics}
        cloud = from_rows(kind.module.read(path, *[told[kind.name]] if kind.name in told else []))
        return replace(cloud, path=path.absolute(), up=cloud.up or kind.up)


def check_writable(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in WRITABLE:
        raise PFNetError(f"Cannot write {path}: its name must end in {', '.join(WRITABLE)}.")
    if path.name.lower().endswith(COPC):
        raise PFNetError(f"Cannot write {path}: it would be plain LAZ, so name it without .copc.")
    if file := next(filter(Path.is_file, path.parents), None):
        raise PFNetError(f"Cannot write {path}: {file} is a file, and not a folder.")
    if path.exists() and not overwrite:
        raise PFNetError(f"{path} already exists: choose another name, or ask to overwrite it.")


def check_not_source(path: Path, source: Path | None) -> None:
    """For writing a part of a scan, which must never take the place of the whole."""
    if _is_same(path, source):
        raise PFNetError(f"{path} is the scan itself, which would be lost: choose another name.")


def write_cloud(path: str | Path, cloud: Cloud | Mesh, *, overwrite: bool = False) -> list[str]:
    """Write the format that the name ends in. If that fails, an earlier file stays whole.

    Returns what the format could not hold. The file that `cloud` was read from is replaced only
    if nothing of it would be left behind.
    """
    path = Path(path).expanduser()
    check_writable(path, overwrite=overwrite)
    kind = FORMATS[path.suffix.lower()]
    if isinstance(cloud, Mesh):
        cloud = Cloud(cloud.vertices, mesh=cloud)
    with (
        _as_sentence(f"Cannot write {path}", "its format cannot hold this"),
        replacing(path) as temporary,
        temporary.open("w+b") as file,
    ):
        rows, left = as_rows(cloud, kind)
        left = list(dict.fromkeys([*left, *kind.module.write(file, rows, path)]))
        # An STL cannot have come with normals at its vertices.
        ours = field_labels(ADDED + NORMAL * (kind.name == "stl"))
        if (lost := [each for each in left if each not in ours]) and _is_same(path, cloud.path):
            raise PFNetError(f"the scan itself would lose {_listed(lost)}; choose another name")
    return left


def about_left_behind(labels: list[str]) -> str:
    """A sentence to append to a message, on what `write_cloud` returned."""
    return f" Left behind: {_listed(labels)}." if labels else ""


def _listed(labels: list[str]) -> str:
    more = len(labels) - _LABELS_SHOWN
    return ", ".join(labels[:_LABELS_SHOWN]) + f" and {more} more" * (more > 0)


def _is_same(path: Path, source: Path | None) -> bool:
    path = path.expanduser()
    return source is not None and path.exists() and source.exists() and path.samefile(source)


@contextmanager
def _as_sentence(start: str, otherwise: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except PFNetError as error:
        error.args = (f"{start}: {error}.",)
        raise
    except MemoryError as error:
        raise PFNetError(f"{start}: there is not enough memory.") from error
    except ModuleNotFoundError as error:  # pye57 has no wheel for some systems
        raise PFNetError(f"{start}: that needs the package {error.name}.") from error
    except (KeyboardInterrupt, SystemExit):
        raise
    # Parsers raise whatever the bytes lead them to, and a panic in Rust is no Exception.
    except BaseException as error:
        if isinstance(error, OSError) and error.strerror:
            raise PFNetError(f"{start}: {error.strerror}.") from error
        cause = str(error).partition("\n")[0].rstrip(".")[:200]
        raise PFNetError(f"{start}: {otherwise} ({cause}).") from error
