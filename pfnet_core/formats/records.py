"""The records that follow a header, as lines of numbers or as bytes."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import AXES, HOLDS_MORE, check_count
from pfnet_core.geometry.fields import Fields

_PADDING = b"\0\x1a \t\r\n"
_BLOCK = 2**24
_NEGLIGIBLE = 5e-4
"""Half a millimetre, or half a millisecond."""


def lines_of(file: BinaryIO) -> Iterator[bytes]:
    """However they end. After a header's last line, `file` stands at its binary data."""
    return chain.from_iterable(map(bytes.splitlines, file))


def number_lines(lines: Iterable[bytes], count: int) -> Iterator[bytes]:
    """The next `count` lines that are not blank, with points for decimal commas."""
    return (line.replace(b",", b".") for line in islice(filter(bytes.strip, lines), count))


def read_binary(file: BinaryIO, dtype: np.dtype[Any], count: int) -> Fields:
    check_count(count, bytes_left(file) // dtype.itemsize)
    return fields_of(np.fromfile(file, dtype, count))


def read_text(lines: Iterator[bytes], dtype: np.dtype[Any], count: int) -> Fields:
    check_count(count)
    lines, names = number_lines(lines, count), dtype.names or ()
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


def check_no_more_lines(lines: Iterable[bytes]) -> None:
    if any(line.strip(_PADDING) for line in lines):
        raise PFNetError(HOLDS_MORE)


def check_no_more_bytes(file: BinaryIO, smallest: int) -> None:
    """Refuse a file if `smallest` bytes or more, other than padding, follow its last record."""
    if len(file.read(_BLOCK).rstrip(_PADDING)) >= max(smallest, 1):
        raise PFNetError(HOLDS_MORE)


def as_declared(name: str, values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Numbers from text in their declared type, unless that would change them."""
    # Text declared as float can hold a survey's millimetres, or a time, which float32 would lose.
    fits = name.lower() not in AXES and survive(values, dtype)
    return values.astype(dtype) if fits else np.array(values)


def survive(values: NDArray[Any], dtype: DTypeLike) -> bool:
    """Whether numbers are as good as unchanged in another type."""
    narrow = values.astype(dtype)
    if narrow.dtype.kind == "f":
        return not (np.abs(narrow - values.astype(np.float64)) > _NEGLIGIBLE).any()
    return bool((narrow == values).all())


def bytes_left(file: BinaryIO) -> int:
    here, end = file.tell(), file.seek(0, 2)
    file.seek(here)
    return end - here


def fields_of(records: NDArray[Any]) -> Fields:
    """Copies, in this machine's byte order, so that the records can be freed."""
    return {
        name: np.array(records[name], records.dtype[name].base.newbyteorder("="))
        for name in records.dtype.names or ()
    }
