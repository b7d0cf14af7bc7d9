"""PLY. The libraries lose survey precision, or reject binary files that mix triangles and quads."""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import (
    bytes_left,
    cloud_of,
    fields_of,
    numeric_columns,
    read_records,
    sample_mesh,
)
from pfnet_core.geometry import Cloud

_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class _Element:
    name: str
    count: int
    types: dict[str, np.dtype[Any]] = field(default_factory=dict)
    lengths: dict[str, np.dtype[Any]] = field(default_factory=dict)
    """For the properties that are lists, the type of their length."""


def read(path: Path) -> Cloud:
    cloud, triangles = None, []
    with path.open("rb") as file:
        elements, text = _read_header(file)
        for element in elements:
            if not element.count:
                continue
            if element.lengths or element.name != "vertex":
                triangles += _read_triangles(file, element, text=text)
            else:
                dtype = np.dtype(list(element.types.items()))
                cloud = cloud_of(fields_of(read_records(file, dtype, element.count, text=text)))
        if text and file.read(4096).strip():
            raise PFNetError("it holds more lines than its header promises")
    if cloud is None:
        raise PFNetError("it holds no plain vertices")
    return sample_mesh(cloud.points, np.array(triangles, int)) if triangles else cloud


def write(file: BinaryIO, cloud: Cloud, suffix: str) -> None:
    columns = {name: _storable(name, values) for name, values in numeric_columns(cloud).items()}
    names = {numpy: ply for ply, numpy in _TYPES.items()}
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(cloud)}"]
    header += [f"property {names[values.dtype.name]} {name}" for name, values in columns.items()]
    file.write("\n".join([*header, "end_header\n"]).encode())
    dtype = [(name, values.dtype.newbyteorder("<")) for name, values in columns.items()]
    file.write(np.rec.fromarrays(list(columns.values()), dtype=dtype).data)


def _storable(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """PLY has no 64-bit integers."""
    if values.dtype.name in _TYPES.values():
        return values
    for kind in (np.int32, np.float64):
        if (values.astype(kind).astype(values.dtype) == values).all():
            return values.astype(kind)
    raise PFNetError(f"the field {name} has integers too long for PLY")


def _read_header(file: BinaryIO) -> tuple[list[_Element], bool]:
    if file.readline(16).removeprefix(b"\xef\xbb\xbf").strip().lower() != b"ply":
        raise PFNetError("it does not start as a PLY file does")
    elements: list[_Element] = []
    order = "="

    def type_of(name: str) -> np.dtype[Any]:
        return np.dtype(order + np.dtype(_TYPES.get(name, name)).str[1:])

    for line in file:
        match line.decode(errors="replace").split():
            case ["format", encoding, *_]:
                order = _BYTE_ORDERS[encoding]
            case ["element", name, count]:
                elements.append(_Element(name, int(count)))
            case ["property", "list", length, kind, name]:
                elements[-1].lengths[name], elements[-1].types[name] = map(type_of, (length, kind))
            case ["property", kind, *words]:
                elements[-1].types[" ".join(words)] = type_of(kind)
            case ["end_header"]:
                return elements, order == "="
    raise PFNetError("it is cut short in its header")


def _read_triangles(file: BinaryIO, element: _Element, *, text: bool) -> list[tuple[int, ...]]:
    """Read past an element. If it is the faces, return them as fans of triangles."""
    words: list[bytes] = []

    def take(kind: np.dtype[Any], count: int) -> tuple[Any, ...]:
        if text:
            return tuple(float(words.pop()) for _ in range(count))
        layout = f"{kind.str[0]}{count}{kind.char}".lstrip("|")
        return struct.unpack(layout, file.read(min(kind.itemsize * count, most)))

    triangles, most = [], bytes_left(file)
    try:
        for _ in range(element.count if element.types else 0):
            if text:
                words = next(filter(bytes.strip, file)).split()[::-1]
            for name, kind in element.types.items():
                length = take(element.lengths[name], 1)[0] if name in element.lengths else 1
                values = take(kind, int(length))
                if element.name == "face" and name in ("vertex_indices", "vertex_index"):
                    triangles += [
                        (values[0], *values[n : n + 2]) for n in range(1, len(values) - 1)
                    ]
    except (StopIteration, IndexError, struct.error) as error:
        raise PFNetError(f"it is cut short in its {element.name} list") from error
    return triangles
