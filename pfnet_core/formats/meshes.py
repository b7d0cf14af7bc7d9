"""OBJ, OFF and STL. trimesh reads them, once they are known to be whole."""

import io
import re
from pathlib import Path

import numpy as np
import trimesh

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count, sample_mesh
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.cloud import COLOUR

_INCOMPLETE_OBJ_LINE = re.compile(rb"^[vf](?:[ \t]+\S+){0,2}[ \t\r]*$", re.MULTILINE)
_STL_HEADER, _STL_FACE = 84, 50


def read(path: Path) -> Cloud:
    kind, data = path.suffix.lower()[1:], path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    {"obj": _check_obj, "off": _check_off, "stl": _check_stl}[kind](data)
    # From memory and without materials, so that it opens no file that this one names.
    scene = trimesh.load_scene(io.BytesIO(data), file_type=kind, process=False, skip_materials=True)
    pieces = list(scene.geometry.values())
    if not pieces:
        raise PFNetError("it holds no vertices")
    if meshes := [piece for piece in pieces if len(getattr(piece, "faces", ()))]:
        corners = np.concatenate([mesh.triangles for mesh in meshes]).reshape(-1, 3)
        return sample_mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    colours = getattr(pieces[0], "colors", np.empty((0, 4)))
    fields = dict(zip(COLOUR, np.array(colours).T, strict=False)) if len(colours) else {}
    return Cloud(np.array(pieces[0].vertices, np.float64), fields)


def _check_obj(data: bytes) -> None:
    check_count(data.count(b"\nv "))
    if found := _INCOMPLETE_OBJ_LINE.search(data):
        line = data.count(b"\n", 0, found.start()) + 1
        raise PFNetError(f"it is cut short: the vertex or face on line {line:,} is incomplete")


def _check_off(data: bytes) -> None:
    body = re.sub(rb"#.*", b"", data).partition(b"OFF")[2]
    counts, *lines = filter(bytes.strip, body.splitlines())
    vertices, faces = map(int, counts.split()[:2])
    check_count(vertices, len(lines))
    last = lines[min(vertices + faces, len(lines)) - 1].split()
    if len(lines) < vertices + faces or (faces and len(last) <= int(last[0])):
        raise PFNetError(f"it is cut short in its {faces:,} faces")


def _check_stl(data: bytes) -> None:
    faces = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    if len(data) != _STL_HEADER + _STL_FACE * faces and b"endsolid" not in data[-1024:].lower():
        raise PFNetError("it is cut short, or is not an STL file")
