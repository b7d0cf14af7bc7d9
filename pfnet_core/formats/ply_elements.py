"""PLY's header and elements, whatever they mean."""

import struct
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count
from pfnet_core.formats.records import (
    as_declared,
    number_lines,
    read_binary,
    read_text,
)
from pfnet_core.geometry import Indices

TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}
_NAMES = {numpy: ply for ply, numpy in TYPES.items()}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_LINES_AT_ONCE = 100_000

Type = np.dtype[Any]


@dataclass(frozen=True, eq=False)
class Lists:
    """A list for each record, joined end to end."""

    values: NDArray[Any]
    sizes: Indices
    length_type: Any = np.uint8
    """Unless a list is too long for it."""


Properties = dict[str, NDArray[Any] | Lists]


@dataclass
class Element:
    name: str
    count: int
    types: dict[str, Type] = field(default_factory=dict)
    lengths: dict[str, Type] = field(default_factory=dict)
    """For the properties that are lists, the type of their length."""


def read_header(lines: Iterator[bytes]) -> tuple[list[Element], list[bytes], bool]:
    """The elements, the comment lines, and whether the rest is text."""
    if next(lines, b"").removeprefix(BOM_UTF8).strip().lower() != b"ply":
        raise PFNetError("it does not start as a PLY file does")
    elements: list[Element] = []
    comments, order = [], "="

    def type_of(name: str) -> Type:
        if name not in (*TYPES, *_NAMES, "int64", "uint64", "float16"):
            raise PFNetError(f"its header has the unknown type {name[:40]!r}")
        return np.dtype(order + np.dtype(TYPES.get(name, name)).str[1:])

    for line in lines:
        match line.decode(errors="replace").split():
            case ["format", encoding, *_]:
                if encoding not in _BYTE_ORDERS:
                    raise PFNetError(f"its format is {encoding[:40]!r}, which is no kind of PLY")
                order = _BYTE_ORDERS[encoding]
            case ["comment" | "obj_info", *_]:
                comments.append(line.strip())
            case ["element", name, count]:
                elements.append(Element(name, int(count)))
            case ["property", "list", length, kind, name]:
                elements[-1].lengths[name], elements[-1].types[name] = map(type_of, (length, kind))
            case ["property", kind, *words]:
                name = "_".join(words)
                while name in elements[-1].types:
                    name += "_"
                elements[-1].types[name] = type_of(kind)
            case ["end_header"]:
                return elements, comments, order == "="
    raise PFNetError("it is cut short in its header")


def read_text_element(lines: Iterator[bytes], element: Element) -> Properties:
    if not element.lengths:
        return dict(read_text(lines, np.dtype(list(element.types.items())), element.count))
    with _reading_lists(element):
        return _read_text_lists(lines, element)


def read_binary_element(file: BinaryIO, element: Element) -> Properties:
    if not element.lengths:
        return dict(read_binary(file, np.dtype(list(element.types.items())), element.count))
    with _reading_lists(element):
        return _read_binary_lists(file, element)


def write_elements(file: BinaryIO, comments: list[bytes], elements: dict[str, Properties]) -> None:
    lines = []
    for element, properties in elements.items():
        first = next(iter(properties.values()))
        lines.append(f"element {element} {len(first.sizes if isinstance(first, Lists) else first)}")
        for name, each in properties.items():
            parts = [_lengths(each), each.values] if isinstance(each, Lists) else [each]
            types = " ".join(_NAMES[part.dtype.name] for part in parts)
            lines.append(f"property {'list ' * isinstance(each, Lists)}{types} {name}")
    start = [b"ply", b"format binary_little_endian 1.0", *comments]
    file.write(b"\n".join([*start, *map(str.encode, lines), b"end_header\n"]))
    for properties in elements.values():
        file.write(_packed(properties).data)


@contextmanager
def _reading_lists(element: Element) -> Iterator[None]:
    check_count(element.count, things="points" if element.name == "vertex" else f"{element.name}s")
    try:
        yield
    except (IndexError, struct.error) as error:
        raise PFNetError(f"it is cut short in its {element.name} list") from error


def _read_text_lists(lines: Iterator[bytes], element: Element) -> Properties:
    pieces = []
    for start in range(0, element.count, _LINES_AT_ONCE):
        some = number_lines(lines, min(_LINES_AT_ONCE, element.count - start))
        pieces.append(np.array(b" ".join(some).split(), float))
    numbers = np.concatenate(pieces)
    properties, end = _walk(
        element,
        len(numbers),
        lambda kind: 1,
        lambda kind: numbers,
        lambda kind: numbers.item,
    )
    if end != len(numbers):
        raise PFNetError(f"its {element.name} list has more values than its header names")
    for name, each in properties.items():
        values = each.values if isinstance(each, Lists) else each
        values = as_declared(name, values, element.types[name])
        properties[name] = Lists(values, each.sizes) if isinstance(each, Lists) else values
    return properties


def _read_binary_lists(file: BinaryIO, element: Element) -> Properties:
    start, data = file.tell(), file.read()

    def reader(kind: Type) -> Callable[[int], float]:
        unpack = struct.Struct(kind.str[0].replace("|", "<") + kind.char).unpack_from
        return lambda place: unpack(data, place)[0]

    properties, end = _walk(
        element,
        len(data),
        lambda kind: kind.itemsize,
        lambda kind: _at_any_byte(data, kind),
        reader,
    )
    file.seek(start + end)
    return properties


def _walk(
    element: Element,
    available: int,
    width: Callable[[Type], int],
    view: Callable[[Type], NDArray[Any]],
    reader: Callable[[Type], Callable[[int], float]],
) -> tuple[Properties, int]:
    """Records with lists, from bytes or from numbers, and the place at which they end."""
    steps, fixed = [], 0
    for name, kind in element.types.items():
        if name in element.lengths:
            length = element.lengths[name]
            steps.append((fixed, reader(length), width(length), width(kind)))
        fixed = 0 if name in element.lengths else fixed + width(kind)

    def after(place: int) -> int:
        for before, read, own, each in steps:
            if (size := int(read(place + before))) < 0:
                raise IndexError
            place += before + own + each * size
        return place + fixed

    def gathered(places: Indices) -> tuple[Properties, Indices]:
        found: Properties = {}
        for name, kind in element.types.items():
            native = kind.newbyteorder("=") if width(kind) > 1 else view(kind).dtype
            if name not in element.lengths:
                found[name], places = view(kind)[places].astype(native), places + width(kind)
                continue
            sizes = view(element.lengths[name])[places].astype(int)
            if sizes.min() < 0 or sizes.sum(dtype=float) > available:
                raise IndexError
            places = places + width(element.lengths[name])
            values = view(kind)[_spans(places, sizes, width(kind))].astype(native)
            found[name], places = Lists(values, sizes), places + width(kind) * sizes
        return found, places

    if element.count > available:
        raise IndexError
    stride = after(0)
    try:  # most files have records of one length
        properties, ends = gathered(starts := stride * np.arange(element.count))
        if (ends == starts + stride).all():
            return properties, int(ends[-1])
    except IndexError:
        pass
    starts, place = np.empty(element.count, int), 0
    for record in range(element.count):
        starts[record], place = place, after(min(place, available))
        if place > available:
            raise IndexError
    return gathered(starts)[0], place


def _packed(properties: Properties) -> NDArray[Any]:
    if not any(isinstance(each, Lists) for each in properties.values()):
        columns = [np.asarray(each) for each in properties.values()]
        return np.rec.fromarrays(columns, [(f"f{n}", _little(c)) for n, c in enumerate(columns)])
    parts: list[tuple[NDArray[Any], Indices]] = []
    for each in properties.values():
        single = _lengths(each) if isinstance(each, Lists) else each
        parts.append((single, np.broadcast_to(1, len(single))))
        if isinstance(each, Lists):
            parts.append((each.values, each.sizes))
    lengths = np.asarray(sum(values.itemsize * sizes for values, sizes in parts))
    data, places = np.empty(lengths.sum(), np.uint8), np.cumsum(lengths) - lengths
    for values, sizes in parts:
        _at_any_byte(data, _little(values))[_spans(places, sizes, values.itemsize)] = values
        places += values.itemsize * sizes
    return data


def _spans(starts: Indices, sizes: Indices, step: int) -> Indices:
    """The places of all the items of lists that begin at `starts`."""
    before = np.cumsum(sizes) - sizes
    return np.repeat(starts - step * before, sizes) + np.arange(0, step * sizes.sum(), step)


def _at_any_byte(data: Any, kind: Type) -> NDArray[Any]:
    return np.ndarray(max(len(data) - kind.itemsize + 1, 0), kind, data, strides=(1,))


def _lengths(lists: Lists) -> Indices:
    return lists.sizes.astype(lists.length_type if lists.sizes.max(initial=0) < 256 else np.uint32)


def _little(values: NDArray[Any]) -> Type:
    return values.dtype.newbyteorder("<")
