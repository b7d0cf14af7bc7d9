"""Leica's PTX: one grid of returns after another, each in its scanner's own coordinates."""

from pathlib import Path

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count, number_lines
from pfnet_core.formats.stations import joined
from pfnet_core.geometry import Cloud, as_position
from pfnet_core.geometry.fields import COLOUR, NORMAL

_HEADER_LINES = 10
_COLUMNS = ("intensity", *COLOUR, *NORMAL)


def read(path: Path) -> Cloud:
    scans, total = list[Cloud](), 0
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
        while header := list(number_lines(file, _HEADER_LINES)):
            if [len(line.split()) for line in header] != [1, 1, 3, 3, 3, 3, 4, 4, 4, 4]:
                raise PFNetError(f"the header of scan {len(scans) + 1} is damaged or missing")
            count, matrix = int(header[0]) * int(header[1]), np.loadtxt(header[6:])
            check_count(count)
            check_count(total := total + count)
            table = np.loadtxt(number_lines(file, count), ndmin=2) if count else np.empty((0, 3))
            check_count(count, len(table))
            table = table[table[:, :3].any(axis=1)]  # zeros stand for no return
            fields = {
                name: values.astype(np.uint8 if name in COLOUR else np.float32)
                for name, values in zip(_COLUMNS, table[:, 3:].T, strict=False)
            }
            if NORMAL[-1] in fields:
                normals = (table[:, 7:10] @ matrix[:3, :3]).astype(np.float32)
                fields |= zip(NORMAL, normals.T, strict=True)
            # Registered points have no matrix, but still say where the scanner stood.
            station = matrix[3, :3] if matrix[3, :3].any() else np.loadtxt(header[2:3])
            points = table[:, :3] @ matrix[:3, :3] + matrix[3, :3]
            scans.append(Cloud(points, fields, sensors=(as_position(station),)))
    return joined(scans)
