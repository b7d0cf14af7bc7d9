"""Leica's PTX: one grid of returns after another, each in its scanner's own coordinates."""

from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count
from pfnet_core.formats.records import (
    as_declared,
    lines_of,
    number_lines,
)
from pfnet_core.formats.stations import ORIENTATION, joined
from pfnet_core.geometry import Cloud, as_position
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL

_HEADER_LINES = 10
_COLUMNS = {
    3 + len(names): names
    for names in (
        (),
        ("intensity",),
        COLOUR,
        ("intensity", *COLOUR),
        ("intensity", *COLOUR, *NORMAL),
    )
}


def read(path: Path) -> Cloud:
    scans, total = list[Cloud](), 0
    with path.open("rb") as file:
        lines = (line.removeprefix(BOM_UTF8) for line in lines_of(file))
        while header := list(number_lines(lines, _HEADER_LINES)):
            if [len(line.split()) for line in header] != [1, 1, 3, 3, 3, 3, 4, 4, 4, 4]:
                raise PFNetError(f"the header of scan {len(scans) + 1} is damaged or missing")
            count, matrix = int(header[0]) * int(header[1]), np.loadtxt(header[6:])
            check_count(count)
            check_count(total := total + count)
            table = np.loadtxt(number_lines(lines, count), ndmin=2) if count else np.empty((0, 3))
            check_count(count, len(table))
            table = table[table[:, :3].any(axis=1)]  # zeros stand for no return
            if (names := _COLUMNS.get(table.shape[1])) is None:
                raise PFNetError(f"its points have {table.shape[1]} values, and not 4, 7 or 10")
            fields = {
                name: as_declared(name, values, np.dtype("u1" if name in COLOUR else "f4"))
                for name, values in zip(names, table[:, 3:].T, strict=True)
            }
            if NORMAL[-1] in fields:
                normals = (table[:, 7:10] @ matrix[:3, :3]).astype(np.float32)
                fields |= zip(NORMAL, normals.T, strict=True)
            # Registered points have no matrix, but still say where the scanner stood.
            station = matrix[3, :3] if matrix[3, :3].any() else np.loadtxt(header[2:3])
            points = table[:, :3] @ matrix[:3, :3] + matrix[3, :3]
            scans.append(Cloud(points, fields, sensors=(as_position(station),)))
    return replace(joined(scans), extras=(Extra("the rows and columns"), Extra(ORIENTATION)))
