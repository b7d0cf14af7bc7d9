"""What all readers share. Their errors are clauses, to which `files` adds the file's name."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Faces, Mesh
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields

MAX_POINTS = 20_000_000
AXES = ("x", "y", "z")
HOLDS_MORE = "it holds more than its header promises"
IN_DEGREES = "its x and y are degrees of longitude and latitude; project it to metres first"

_USUAL_NAMES = {
    spelling: name
    for names, spellings in (
        (AXES, "x y z"),
        (COLOUR, "red green blue"),
        (COLOUR, "r g b"),
        (COLOUR, "rf gf bf"),
        (COLOUR, "colorred colorgreen colorblue"),
        (COLOUR, "diffuse_red diffuse_green diffuse_blue"),
        (NORMAL, "nx ny nz"),
        (NORMAL, "normal_x normal_y normal_z"),
        (NORMAL, "normalx normaly normalz"),
    )
    for name, spelling in zip(names, spellings.split(), strict=True)
}
_BLOCK = 2**24


class AmbiguousColumnsError(PFNetError):
    """A table does not say which of its columns are x, y and z."""


def check_count(
    promised: int, held: int | None = None, things: str = "points", spare: int = 0
) -> None:
    if promised < 0:
        raise PFNetError(f"its header is damaged: it promises {promised:,} {things}")
    if held is not None and held < promised:
        raise PFNetError(f"it is cut short: it promises {promised:,} {things} and holds {held:,}")
    if promised > MAX_POINTS + spare:
        raise PFNetError(
            f"it has {promised:,} {things} and the limit is {MAX_POINTS:,}; thin or crop it first"
        )


def count_in(path: Path, *marks: bytes) -> list[int]:
    """How often each occurs, for refusing a file before it is parsed; 0 if it is too small to."""
    counts = [0] * len(marks)
    if path.stat().st_size > MAX_POINTS * len("0 0 0\n"):
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK), b""):
                counts = [n + block.count(mark) for n, mark in zip(counts, marks, strict=True)]
    return counts


def usual_names(names: Iterable[str]) -> list[str]:
    """With one spelling for axes, colours and normals."""
    names = list(names)
    usual = [_USUAL_NAMES.get(name.lower(), name) for name in names]
    lone = () if set(COLOUR) <= set(usual) else COLOUR  # r alone is a radius
    return [
        name if new in lone or new in names or new in usual[:number] else new
        for number, (name, new) in enumerate(zip(names, usual, strict=True))
    ]


def cloud_of(columns: Fields) -> Cloud:
    """From named columns, among them x, y and z in either case."""
    fields = dict(zip(usual_names(columns), columns.values(), strict=True))
    if not all(axis in fields and fields[axis].ndim == 1 for axis in AXES):
        raise PFNetError(f"it has no x, y and z among its fields ({', '.join(columns)})")
    return Cloud(np.stack([fields.pop(axis) for axis in AXES], axis=1, dtype=np.float64), fields)


def with_faces(rows: Cloud, faces: Faces) -> Cloud:
    """`rows` as the vertices of `faces`, if there are any."""
    if (faces.sizes == 0).any():
        faces = faces[faces.sizes > 0]
    return replace(rows, mesh=Mesh(rows.points, faces, rows.fields) if len(faces) else None)


def distinct(names: Iterable[str]) -> list[str]:
    """Repeated names get a number."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name = f"{name}_{len(taken) + 1}"
        taken[name] = None
    return list(taken)
