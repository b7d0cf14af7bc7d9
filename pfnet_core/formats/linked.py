"""Files that a mesh names: its materials, its pictures and its buffers."""

import os
from pathlib import Path, PureWindowsPath

from pfnet_core.geometry.mesh import Material


def beside(path: Path, name: str) -> Path | None:
    """The file that `path` names, if it lies in the same folder or below: no other is opened."""
    folder, named = path.parent.resolve(), PureWindowsPath(name.strip().strip('"'))
    for file in (folder / named.as_posix(), folder / named.name):
        if os.path.isfile(file) and file.resolve().is_relative_to(folder):  # noqa: PTH113
            return file
    return None


def with_picture(name: str, file: Path | None) -> Material | None:
    from PIL import Image

    try:
        if file:
            with Image.open(file) as image:
                image.load()
                return Material(name, image=image, file=file)
    except (OSError, ValueError, Image.DecompressionBombError):
        pass  # the geometry is of use without it
    return None


def link_to(file: Path, path: Path) -> str:
    """How a file at `path` names `file`."""
    try:
        return Path(os.path.relpath(file, path.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.as_posix()
