"""Files that a mesh names: its materials, its pictures and its buffers."""

import os
from pathlib import Path, PureWindowsPath

from pfnet_core.geometry.mesh import Material
from pfnet_core.storage.atomic import replacing


def beside(path: Path, name: str) -> Path | None:
    """The file that `path` names, if it lies in the same folder or below: no other is opened."""
    folder, named = path.parent.resolve(), PureWindowsPath(name.strip().strip('"'))
    for file in (folder / named.as_posix(), folder / named.name):
        if os.path.isfile(file) and is_beside(file, path):  # noqa: PTH113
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
    """How a mesh at `path` names `file`, or its copy: readers open nothing outside their folder."""
    if is_beside(file, path):
        return file.resolve().relative_to(path.parent.resolve()).as_posix()
    return put_beside(path, file.name, file.read_bytes())


def is_beside(file: Path, path: Path) -> bool:
    return file.resolve().is_relative_to(path.parent.resolve())


def put_beside(path: Path, name: str, data: bytes) -> str:
    """The name of a file with `data` in `path`'s folder: `name`, numbered if another has that."""
    file, number = path.with_name(name), 1
    while os.path.lexists(file):
        if file.is_file() and is_beside(file, path) and file.read_bytes() == data:
            return file.name
        number += 1
        file = path.with_name(name).with_stem(f"{Path(name).stem}-{number}")
    with replacing(file) as temporary:
        temporary.write_bytes(data)
    return file.name
