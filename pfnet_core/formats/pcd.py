"""PCD, the Point Cloud Library's format."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pypcd4 import Encoding, MetaData, PointCloud

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import (
    bytes_left,
    check_count,
    cloud_of,
    fields_of,
    numeric_columns,
    read_records,
)
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.cloud import NORMAL, Fields

_PACKED = ("blue", "green", "red", "alpha")
"""The bytes of an rgb or rgba field."""
_PADDING = "#$%&~~"
"""How pypcd4 starts the name of a field called _."""
_PCL_NAMES = dict(zip(NORMAL, ("normal_x", "normal_y", "normal_z"), strict=True))


def read(path: Path) -> Cloud:
    with path.open("rb") as file:
        header = _read_header(file)
        if header.data in (Encoding.ASCII, Encoding.BINARY):
            text = header.data is Encoding.ASCII
            records = read_records(file, header.build_dtype(), header.points, text=text)
        else:
            check_count(header.points)
            if struct.unpack("<I4x", file.read(8))[0] > bytes_left(file):
                raise PFNetError("it is cut short in its compressed points")
            records = PointCloud.from_path(path).pc_data
    fields = {name: each for name, each in fields_of(records).items() if _PADDING not in name}
    for name in ("rgb", "rgba"):
        if name in fields and fields[name].itemsize == 4:
            channels = fields.pop(name).view(np.uint8).reshape(-1, 4).T
            fields |= zip(_PACKED[: len(name)], channels, strict=False)
    return cloud_of(fields)


def write(file: BinaryIO, cloud: Cloud, suffix: str) -> None:
    columns = _with_packed_colours(numeric_columns(cloud))
    names = [_PCL_NAMES.get(name, name) for name in columns]
    types = [values.dtype for values in columns.values()]
    PointCloud.from_points(list(columns.values()), names, types).save(file, Encoding.BINARY)


def _read_header(file: BinaryIO) -> MetaData:
    lines = []
    for raw in file:
        line = raw.decode("utf-8-sig", errors="replace").strip()
        if not line.startswith("VERSION"):  # pypcd4 refuses the old ones, which read the same
            lines.append(line)
        if line.startswith("FIELDS"):  # COUNT is optional
            lines.append("COUNT" + " 1" * (len(line.split()) - 1))
        if line.startswith("DATA"):
            return MetaData.parse_header(lines)
    raise PFNetError("it has no whole PCD header")


def _with_packed_colours(columns: Fields) -> Fields:
    names = [name for name in _PACKED if name in columns and columns[name].dtype == np.uint8]
    if tuple(names[:3]) != _PACKED[:3]:
        return columns
    packed = np.zeros((len(columns["x"]), 4), np.uint8)
    packed[:, : len(names)] = np.column_stack([columns.pop(name) for name in names])
    name, kind = ("rgba", np.uint32) if "alpha" in names else ("rgb", np.float32)
    return columns | {name: packed.view(kind)[:, 0]}
