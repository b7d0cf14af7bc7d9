"""Writes that either finish or leave the old file whole."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_TRIES_WHILE_READ, _PAUSE = 40, 0.05


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to; it becomes `path` if the block succeeds.

    A link stays a link, and its target is replaced. A file keeps its permissions.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    path = Path(os.path.realpath(path))
    if (existed := os.path.lexists(path)) and not path.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        if existed:
            temporary.touch(0o600)  # the old file may be private
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if existed:
            _copy_permissions(path, temporary)
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path) -> None:
    """Windows refuses while another process reads `path`, as the window does with a run's files."""
    for _ in range(_TRIES_WHILE_READ if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(_PAUSE)
    temporary.replace(path)


def _copy_permissions(source: Path, target: Path) -> None:
    if os.name == "posix":
        old = source.stat()
        with suppress(OSError):  # anyone may choose among their groups, but only root an owner
            os.chown(target, -1, old.st_gid)
            os.chown(target, old.st_uid, -1)
    shutil.copymode(source, target)
