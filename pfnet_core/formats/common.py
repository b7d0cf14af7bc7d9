"""What the formats share. Their errors are clauses, to which `files` adds the file's name."""

import re
import warnings
from collections.abc import Iterable
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Indices, Points
from pfnet_core.geometry.cloud import COLOUR, NORMAL, Fields
from pfnet_core.geometry.surface import scatter

MAX_POINTS = 20_000_000
MESH_SAMPLES = 32_768
AXES = ("x", "y", "z")

_USUAL_NAMES = {
    spelling: name
    for names, spellings in (
        (AXES, "x y z"),
        (COLOUR, "red green blue"),
        (COLOUR, "r g b"),
        (COLOUR, "diffuse_red diffuse_green diffuse_blue"),
        (NORMAL, "nx ny nz"),
        (NORMAL, "normal_x normal_y normal_z"),
    )
    for name, spelling in zip(names, spellings.split(), strict=True)
}


class AmbiguousColumnsError(PFNetError):
    """A table does not say which of its columns are x, y and z."""


def check_count(promised: int, held: int | None = None) -> None:
    if held is not None and held < promised:
        raise PFNetError(f"it is cut short: it promises {promised:,} points and holds {held:,}")
    if promised > MAX_POINTS:
        raise PFNetError(
            f"it has {promised:,} points and the limit is {MAX_POINTS:,}; thin or crop it first"
        )


def bytes_left(file: BinaryIO) -> int:
    here, end = file.tell(), file.seek(0, 2)
    file.seek(here)
    return end - here


def read_records(file: BinaryIO, dtype: np.dtype[Any], count: int, *, text: bool) -> NDArray[Any]:
    """`count` records of a file whose header has been read."""
    if not text:
        check_count(count, bytes_left(file) // dtype.itemsize)
        return np.fromfile(file, dtype, count)
    check_count(count)
    # Text declared as float can hold a survey's millimetres, which float32 would lose.
    wide = [(name, "f8" if name.lower() in AXES else dtype[name]) for name in dtype.names or ()]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about no rows
        rows = np.loadtxt(islice(filter(bytes.strip, file), count), ndmin=2)
    check_count(count, len(rows))
    if count and rows.shape[1] != len(wide):
        raise PFNetError(f"its header names {len(wide)} values a point, not {rows.shape[1]}")
    return np.rec.fromarrays(list(rows.reshape(count, len(wide)).T), dtype=wide)


def fields_of(records: NDArray[Any]) -> Fields:
    """Copies, in this machine's byte order, so that the records can be freed."""
    return {
        name: np.array(records[name], records.dtype[name].base.newbyteorder("="))
        for name in records.dtype.names or ()
    }


def cloud_of(columns: Fields) -> Cloud:
    """From named columns, among them x, y and z in either case."""
    fields: Fields = {}
    for name, values in columns.items():
        usual = _USUAL_NAMES.get(name.lower(), name)
        fields[name if usual in fields or usual in columns else usual] = values
    if not set(AXES) <= set(fields):
        raise PFNetError(f"it has no x, y and z among its fields ({', '.join(columns)})")
    return Cloud(np.stack([fields.pop(axis) for axis in AXES], axis=1, dtype=np.float64), fields)


def sample_mesh(vertices: Points, triangles: Indices) -> Cloud:
    if not 0 <= triangles.min() <= triangles.max() < len(vertices):
        raise PFNetError("a face names a vertex that it does not have")
    corners = vertices[triangles]
    finite = corners[np.isfinite(corners).all(axis=(1, 2))]
    points, _ = scatter(finite, MESH_SAMPLES, np.random.default_rng(0))
    dropped = int((~np.isfinite(vertices).all(axis=1)).sum())
    return Cloud(points, dropped=dropped, from_mesh=True)


def flat_columns(cloud: Cloud) -> Fields:
    """x, y, z and each field, with one value a point. Coordinates are float32 if that is exact."""
    columns: Fields = dict(zip(AXES, cloud.points.T, strict=True))
    with np.errstate(over="ignore"):
        if all((axis.astype(np.float32) == axis).all() for axis in columns.values()):
            columns = {name: axis.astype(np.float32) for name, axis in columns.items()}
    for name, values in cloud.fields.items():
        values = values.astype(np.uint8) if values.dtype == bool else values
        if values.ndim == 1:
            columns[name] = values
        else:
            rows = values.reshape(len(values), -1).T
            columns |= {f"{name}_{number}": each for number, each in enumerate(rows)}
    return columns


def numeric_columns(cloud: Cloud) -> Fields:
    """`flat_columns` for a format that has no text, and no spaces in its names."""
    columns = flat_columns(cloud)
    for name, values in columns.items():
        if values.dtype.kind not in "iuf":
            raise PFNetError(f"the field {name} holds text, which only CSV and NPZ can keep")
    names = distinct(re.sub(r"\W+", "_", name, flags=re.ASCII) for name in columns)
    return {
        name: values.astype(np.float32) if values.dtype == np.float16 else values
        for name, values in zip(names, columns.values(), strict=True)
    }


def distinct(names: Iterable[str]) -> list[str]:
    """Repeated names get a number."""
    taken: list[str] = []
    for name in names:
        taken.append(f"{name}_{len(taken) + 1}" if name in taken else name)
    return taken
