"""The formats by their files' names, and what each can hold."""

from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from pfnet_core.errors import PFNetError


@dataclass(frozen=True)
class Format:
    """Its module has `read(path)`, and perhaps `write(file, cloud, path)`.

    Both deal in a file's rows: a mesh's points are its vertices, and points need not be finite.
    `write` returns the labels of what it left behind, beyond those that follow from this class.
    """

    name: str
    read_only: str = ""
    written: str = ""
    """Suffixes, as those above are."""
    holds: tuple[Literal["faces", "gaps", "sensor"], ...] = ()
    up: Literal["y", "z"] | None = None

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.name}")


_FORMATS = (
    Format("ply", written=".ply", holds=("faces", "gaps", "sensor")),
    Format("pcd", written=".pcd", holds=("gaps", "sensor")),
    Format("las", written=".las .laz", up="z"),
    Format("text", ".pts .asc .tsv .xyzrgb .xyzn", ".xyz .csv .txt", holds=("gaps",)),
    Format("arrays", ".npy .h5 .hdf5", ".npz", holds=("faces", "gaps", "sensor")),
    Format("obj", written=".obj", holds=("faces",)),
    Format("stl", written=".stl", holds=("faces",)),
    Format("gltf", ".gltf", ".glb", holds=("faces",), up="y"),
    Format("off", ".off"),
    Format("e57", ".e57", up="z"),
    Format("ptx", ".ptx", up="z"),
    Format("sweeps", ".bin", up="z"),
    Format("depth", ".png"),
)
FORMATS = {
    suffix: each for each in _FORMATS for suffix in f"{each.written} {each.read_only}".split()
}
READABLE = tuple(FORMATS)
WRITABLE = tuple(suffix for each in _FORMATS for suffix in each.written.split())
COPC = ".copc.laz"
SURFACES = (".obj", ".stl", ".glb")
"""Formats for meshes, which hold few fields."""


def holds_faces(path: Path) -> bool:
    return path.suffix.lower() in WRITABLE and "faces" in FORMATS[path.suffix.lower()].holds


def check_holds_faces(path: Path) -> None:
    if not holds_faces(path):
        raise PFNetError(f"Cannot write {path}: a surface needs PLY, OBJ, STL, GLB or NPZ.")


def is_scan(path: Path) -> bool:
    """Whether a file in a folder is a scan, and not as a texture, a camera or a glTF's data."""
    suffix = path.suffix.lower()
    if suffix == ".png":
        return bool(FORMATS[suffix].module.is_depth_image(path))
    if suffix == ".txt":
        return not FORMATS[".png"].module.is_camera(path)
    if suffix == ".bin":
        return not _has_gltf(path.parent, path.parent.stat().st_mtime_ns)
    return suffix in FORMATS


def result_name(source: Path) -> str:
    """The name of a completion of `source`: its own, unless its format cannot hold one."""
    if source.name.lower().endswith(COPC):
        return source.name[: -len(COPC)] + source.suffix
    suffix = source.suffix.lower()
    return source.name if suffix in WRITABLE and suffix not in SURFACES else f"{source.stem}.ply"


@lru_cache(1)
def _has_gltf(folder: Path, changed: int) -> bool:
    """Kept until the folder changes, since one can hold thousands of sweeps."""
    return any(folder.glob("*.gltf"))
