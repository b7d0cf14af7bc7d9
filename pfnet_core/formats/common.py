"""What the formats share. Their errors are clauses, to which `files` adds the file's name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Faces, Mesh
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, colour_bytes, white_of

MAX_POINTS = 20_000_000
AXES = ("x", "y", "z")
TEXTURE = "the texture"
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
_SPACING_SHARE = 0.01
_FINE_STEP, _EXTENT_SHARE = 2.5e-4, 1e-6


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


def check_ended(file: BinaryIO, smallest: int) -> None:
    """Refuse a file if `smallest` bytes or more, other than padding, follow its last point."""
    if len(file.read(_BLOCK).rstrip(b"\0\x1a \t\r\n")) >= max(smallest, 1):
        raise PFNetError("it holds more than its header promises")


def bytes_left(file: BinaryIO) -> int:
    here, end = file.tell(), file.seek(0, 2)
    file.seek(here)
    return end - here


def number_lines(file: Iterable[bytes], count: int) -> Iterator[bytes]:
    """The next `count` lines that are not blank, with points for decimal commas."""
    return (line.replace(b",", b".") for line in islice(filter(bytes.strip, file), count))


def read_records(file: BinaryIO, dtype: np.dtype[Any], count: int, *, text: bool) -> Fields:
    """`count` records of a file whose header has been read, by field."""
    if not text:
        check_count(count, bytes_left(file) // dtype.itemsize)
        return fields_of(np.fromfile(file, dtype, count))
    check_count(count)
    lines, names = number_lines(file, count), dtype.names or ()
    first = list(islice(lines, 1))
    width = sum(dtype[name].itemsize // dtype[name].base.itemsize for name in names)
    if first and len(first[0].split()) != width:
        raise PFNetError(f"its header names {width} values a point, not {len(first[0].split())}")
    wide = [
        (name, dtype[name] if dtype[name].base.itemsize == 8 else ("f8", dtype[name].shape))
        for name in names
    ]
    rows = np.loadtxt(chain(first, lines), wide, ndmin=1)
    check_count(count, len(rows))
    return {name: as_declared(name, rows[name], dtype[name].base) for name in names}


def as_declared(name: str, values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Numbers from text in their declared type, unless that would change them."""
    narrow = values.astype(dtype)
    # Text declared as float can hold a survey's millimetres, which float32 would lose.
    fits = name.lower() not in AXES and (dtype.kind == "f" or (narrow == values).all())
    return narrow if fits else np.array(values)


def fields_of(records: NDArray[Any]) -> Fields:
    """Copies, in this machine's byte order, so that the records can be freed."""
    return {
        name: np.array(records[name], records.dtype[name].base.newbyteorder("="))
        for name in records.dtype.names or ()
    }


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


def fits_float32(cloud: Cloud) -> bool:
    """Whether the measured points were float32, or its rounding is far below the points' spacing.

    A survey keeps its doubles however sparse it is, since its millimetres were measured.
    """
    errors = np.zeros(len(cloud))
    for axis in cloud.points.T:
        np.fmax(errors, np.abs(axis - axis.astype(np.float32)), out=errors)
    measured = ~cloud.generated
    if not errors.any() or (measured.any() and not errors[measured].any()):
        return True
    low, high = np.nanquantile(cloud.points[:: len(cloud) // 10_000 + 1], [0.02, 0.98], axis=0)
    extent = (high - low).max()
    spacing = extent / np.sqrt(len(cloud))
    return bool(
        errors.max() < min(_SPACING_SHARE * spacing, max(_FINE_STEP, _EXTENT_SHARE * extent))
    )


def axis_columns(cloud: Cloud) -> Fields:
    """x, y and z for a binary file. Many programs read no doubles."""
    points = cloud.points.astype(np.float32) if fits_float32(cloud) else cloud.points
    return dict(zip(AXES, points.T, strict=True))


def with_colour_bytes(fields: Fields) -> tuple[Fields, list[str]]:
    """With colours first and in 8 bits, as most formats expect; and what that leaves behind."""
    colours, left = colour_bytes(fields), []
    if colours and (white := white_of(fields)) > 255:
        lows = [(fields[name] % 256.0, colours[name]) for name in COLOUR]
        if not all(((low == 0) | (low == high)).all() for low, high in lows):
            left.append("the colours' lower 8 bits")
    if colours and "alpha" in fields and fields["alpha"].dtype.kind in "iuf":
        alpha = fields["alpha"]
        if alpha.dtype != np.uint8 and white != 255 and 0 <= alpha.min() <= alpha.max() <= white:
            colours["alpha"] = np.rint(alpha * (255 / white)).astype(np.uint8)
    return colours | {name: each for name, each in fields.items() if name not in colours}, left


def flattened(fields: Fields) -> Fields:
    """With one value a point in each."""
    names, columns = [], []
    for name, values in fields.items():
        values = values.astype(np.uint8) if values.dtype == bool else values
        pieces = list(values.reshape(len(values), -1).T) if values.ndim > 1 else [values]
        names += [f"{name}_{n}" for n in range(len(pieces))] if values.ndim > 1 else [name]
        columns += pieces
    return dict(zip(distinct([*AXES, *names])[len(AXES) :], columns, strict=True))


def numeric(fields: Fields) -> tuple[Fields, list[str]]:
    """For a format that has no text, and no spaces in its names; and what that leaves behind."""
    wider = {"bool": np.uint8, "float16": np.float32}
    kept = {name: values for name, values in fields.items() if values.dtype.kind in "biuf"}
    names = distinct([*AXES, *(re.sub(r"\W+", "_", name, flags=re.ASCII) for name in kept)])
    columns = (
        each.astype(wider.get(each.dtype.name, each.dtype), copy=False) for each in kept.values()
    )
    left = field_labels(name for name in fields if name not in kept)
    return dict(zip(names[len(AXES) :], columns, strict=True)), left


def field_labels(names: Iterable[str]) -> list[str]:
    """For naming what is left behind."""
    groups = dict.fromkeys(COLOUR, "the colours") | dict.fromkeys(NORMAL, "the normals")
    return [groups.get(name, f"the field {name}") for name in names]


def face_labels(faces: Faces, but: Iterable[str] = ()) -> list[str]:
    """The faces' fields, as left behind."""
    return [
        f"{label} of the faces" for label in field_labels(n for n in faces.fields if n not in but)
    ]


def distinct(names: Iterable[str]) -> list[str]:
    """Repeated names get a number."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name = f"{name}_{len(taken) + 1}"
        taken[name] = None
    return list(taken)
