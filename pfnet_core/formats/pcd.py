"""PCD, the Point Cloud Library's format. The libraries scramble its compressed arrays."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import lzf
import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count, cloud_of, distinct
from pfnet_core.formats.records import (
    bytes_left,
    check_no_more_bytes,
    check_no_more_lines,
    lines_of,
    read_binary,
    read_text,
)
from pfnet_core.formats.stations import ORIENTATION
from pfnet_core.formats.storing import axis_columns, numeric, with_colour_bytes
from pfnet_core.geometry import Cloud, as_position
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, has_numbers, padded

_PACKED = ("blue", "green", "red", "alpha")
"""The bytes of an rgb or rgba field."""
_PADDING = " "
"""Starts the name of each field called _."""
_PCL_NAMES = dict(zip(NORMAL, ("normal_x", "normal_y", "normal_z"), strict=True))
_UNTURNED = (1.0, 0.0, 0.0, 0.0)

Header = dict[str, list[str]]


def read(path: Path) -> Cloud:
    with path.open("rb") as file:
        header = _read_header(lines := lines_of(file))
        width, height = (int(header.get(key, ["1"])[0]) for key in ("WIDTH", "HEIGHT"))
        count = int(header.get("POINTS", [width * height])[0])
        dtype, encoding = _record_type(header), "".join(header["DATA"]).lower()
        if encoding == "binary_compressed":
            fields = _read_compressed(file, dtype, count)
        elif encoding == "binary":
            fields = read_binary(file, dtype, count)
            check_no_more_bytes(file, dtype.itemsize // 2)
        elif encoding == "ascii":
            fields = read_text(lines, dtype, count)
            check_no_more_lines(lines)
        else:
            raise PFNetError(f"its DATA is {encoding[:40]!r}, which is no kind of PCD")
    fields = {name: each for name, each in fields.items() if not name.startswith(_PADDING)}
    for name in ("rgb", "rgba"):
        if has_numbers(fields, (name,)):
            packed = fields.pop(name)
            # A float holds the bytes, unless some program has written their value in its place.
            is_value = ((packed == np.rint(packed)) & (np.abs(packed) < 2**32)).all()
            packed = packed.astype(np.int64).astype("<u4") if is_value else packed.astype("<f4")
            channels = packed.view(np.uint8)
            found = dict(zip(_PACKED[: len(name)], channels.reshape(-1, 4).T, strict=False))
            fields |= {each: found[each] for each in (*COLOUR, "alpha") if each in found}
    viewpoint = [float(each) for each in header.get("VIEWPOINT", ())] or [0, 0, 0, *_UNTURNED]
    extras, turn = [], tuple(viewpoint[3:])
    if len(turn) == 4 and turn != _UNTURNED:
        extras.append(Extra(ORIENTATION, "pcd", {"turn": turn}))
    if height > 1 and width * height == count:
        extras.append(Extra("the rows and columns", "pcd", {"width": width}, by_row=True))
    # Every file has a viewpoint, so the usual one means something only for a camera's grid.
    sensors = (as_position(viewpoint[:3], "VIEWPOINT"),) if extras or any(viewpoint[:3]) else ()
    return replace(cloud_of(fields), extras=tuple(extras), sensors=sensors)


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    """An organised cloud keeps its width: new points fill further rows, and NaN the last one."""
    kept = {key: value for extra in cloud.extras_of("pcd") for key, value in extra.items()}
    width = kept.get("width", len(cloud))
    fields, left = with_colour_bytes(cloud.fields)
    fields, texts = numeric(fields)
    columns = axis_columns(cloud) | _with_packed_colours(fields)
    spare = -len(cloud) % max(width, 1)
    records = np.zeros(
        len(cloud) + spare,
        [(n, each.dtype.newbyteorder("<"), each.shape[1:]) for n, each in columns.items()],
    )
    for number, (name, values) in enumerate(columns.items()):
        records[name] = padded(values, spare)
        if number < 3:
            records[name][len(cloud) :] = np.nan
    header: dict[str, list[Any]] = {
        "VERSION": [0.7],
        "FIELDS": distinct(_PCL_NAMES.get(name, name) for name in columns),
        "SIZE": [values.itemsize for values in columns.values()],
        "TYPE": [values.dtype.kind.upper() for values in columns.values()],
        "COUNT": [int(np.prod(values.shape[1:])) for values in columns.values()],
        "WIDTH": [width],
        "HEIGHT": [len(records) // max(width, 1)],
        "VIEWPOINT": [
            f"{n:.15g}" for n in (*(cloud.sensor or (0, 0, 0)), *kept.get("turn", _UNTURNED))
        ],
        "POINTS": [len(records)],
        "DATA": ["binary"],
    }
    file.writelines(
        f"{key} {' '.join(map(str, words))}\n".encode() for key, words in header.items()
    )
    file.write(records.data)
    return left + texts


def _read_header(lines: Iterator[bytes]) -> Header:
    header: Header = {}
    for line in lines:
        key, *words = line.decode("utf-8-sig", errors="replace").split() or [""]
        header["FIELDS" if key == "COLUMNS" else key.upper()] = words
        if key.upper() == "DATA" and {"FIELDS", "SIZE", "TYPE"} <= set(header):
            return header
    raise PFNetError("it has no whole PCD header")


def _record_type(header: Header) -> np.dtype[Any]:
    names = distinct(_PADDING if name == "_" else name for name in header["FIELDS"])
    counts = header.get("COUNT", ["1"] * len(names))
    if not len(names) == len(counts) == len(header["SIZE"]) == len(header["TYPE"]):
        raise PFNetError("its FIELDS, SIZE, TYPE and COUNT differ in length")
    return np.dtype(
        [
            (name, f"<{'fiu'['FIU'.index(kind.upper())]}{int(size)}", (count,) * (count > 1))
            for name, kind, size, count in zip(
                names, header["TYPE"], header["SIZE"], map(int, counts), strict=True
            )
            if count
        ]
    )


def _read_compressed(file: BinaryIO, dtype: np.dtype[Any], count: int) -> Fields:
    """Field after field, with an array's values together for each point."""
    check_count(count)
    packed_size, size = struct.unpack("<II", file.read(8))
    if packed_size > bytes_left(file):
        raise PFNetError("it is cut short in its compressed points")
    types = {name: dtype[name] for name in dtype.names or ()}
    if size != count * dtype.itemsize:  # PCL leaves padding out
        types = {name: each for name, each in types.items() if not name.startswith(_PADDING)}
    if size != count * sum(each.itemsize for each in types.values()):
        raise PFNetError("its compressed points are not as many as its header promises")
    data, fields, start = lzf.decompress(file.read(packed_size), size), {}, 0
    for name, kind in types.items():
        fields[name] = np.frombuffer(data, kind, count, start).copy()
        start += count * kind.itemsize
    return fields


def _with_packed_colours(fields: Fields) -> Fields:
    if not has_numbers(fields, COLOUR):
        return fields
    packed = np.zeros((len(fields["red"]), 4), np.uint8)
    packed[:, :3] = np.column_stack([fields[name] for name in _PACKED[:3]])
    rest = {f"source_{n}" if n in ("rgb", "rgba") else n: each for n, each in fields.items()}
    return {"rgb": packed.view("<f4")[:, 0]} | {
        n: each for n, each in rest.items() if n not in COLOUR
    }
