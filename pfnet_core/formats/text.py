"""Tables of text: XYZ, PTS, CSV and their kin."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.columns import name_columns
from pfnet_core.formats.common import (
    AXES,
    MAX_POINTS,
    check_count,
    cloud_of,
    flat_columns,
    numeric_columns,
)
from pfnet_core.formats.dialect import Dialect
from pfnet_core.geometry import Cloud

_HEAD_BYTES, _HEAD_LINES = 2**16, 200
_ROWS_AT_ONCE = 20_000
_SHORTEST_LINE = len("0 0 0\n")
_COMMENTS = ("#", "//", "%")

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def read(path: Path, chosen: Sequence[str | int] | None) -> Cloud:
    from charset_normalizer import from_bytes

    with path.open("rb") as raw:
        if (guess := from_bytes(raw.read(_HEAD_BYTES), threshold=1).best()) is None:
            raise PFNetError("it is not text")
        if path.stat().st_size > _SHORTEST_LINE * MAX_POINTS:
            check_count(sum(block.count(b"\n") for block in iter(partial(raw.read, 2**24), b"")))
    with path.open(encoding=guess.encoding, errors="replace") as file:
        head = [line.lstrip("\ufeff") for line in islice(file, _HEAD_LINES)]
        table = _Table(head)
        columns = table.columns(chain(head, file))
    return cloud_of(name_columns(columns, table.header, chosen))


def write(file: BinaryIO, cloud: Cloud, suffix: str) -> None:
    commas = suffix == ".csv"
    columns = flat_columns(cloud) if commas else numeric_columns(cloud)
    columns |= zip(AXES, cloud.points.T, strict=True)
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text, delimiter="," if commas else " ", lineterminator="\n")
    writer.writerow(["#"] * (not commas) + list(map(as_plain_cell, columns)))
    for start in range(0, len(cloud), _ROWS_AT_ONCE):
        pieces = (values[start : start + _ROWS_AT_ONCE] for values in columns.values())
        writer.writerows(zip(*map(_cells, pieces), strict=True))
    text.detach()


def as_plain_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if len(text) > 1 and text.lstrip()[:1] in tuple("=+-@") else text


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind in "iuf":
        return values.tolist()
    return list(map(as_plain_cell, values.astype(str).tolist()))


class _Table:
    """What the first lines say of the whole file."""

    def __init__(self, head: list[str]) -> None:
        self._dialect = dialect = Dialect.of([line for line in head if not _is_comment(line)])
        rows = [next(dialect.split([line]), []) for line in head]
        points = [
            n for n, row in enumerate(rows) if dialect.is_point(row) and not _is_comment(row[0])
        ]
        if not points:
            raise PFNetError("its numbers mix decimal points and commas")
        self._start = points[0]
        self.header = self._find_header(head[: self._start], rows[self._start])
        self._width = len(self.header or _trimmed(max((rows[n] for n in points), key=len)))
        cells = [[rows[n][k] for n in points if k < len(rows[n])] for k in range(self._width)]
        self._numeric = [self._mostly_numbers(column) for column in cells]
        self._promised = 0

    def columns(self, lines: Iterator[str]) -> list[NDArray[Any]]:
        rows, chunks = self._points(lines), []
        while chunk := list(islice(rows, _ROWS_AT_ONCE)):
            chunks.append([self._column(chunk, number) for number in range(self._width)])
        columns = [_narrowed(np.concatenate(pieces)) for pieces in zip(*chunks, strict=True)]
        check_count(self._promised, len(columns[0]))
        named = self.header or [""] * self._width
        while len(columns) > 3 and not named[len(columns) - 1] and _is_blank(columns[-1]):
            columns.pop()
        self.header = self.header and self.header[: len(columns)]
        return columns

    def _find_header(self, lines: list[str], first: list[str]) -> list[str] | None:
        """The nearest line above the points that names their columns; a row of units does not."""
        widths = range(len(_trimmed(first)), len(first) + 1)
        bare = [line.strip(" ").lstrip("#/%").strip(" \n") for line in lines]
        found = []
        for dialect in (self._dialect, Dialect(","), Dialect(" ")):
            for line, text in zip(lines[::-1], bare[::-1], strict=True):
                names = [cell.strip() for cell in next(dialect.split([text]), [])]
                words = [name for name in names if name and not dialect.is_number(name)]
                has_axes = set(AXES) <= {name.lower() for name in names}
                plain = (
                    dialect is self._dialect and dialect.delimiter != " " and not _is_comment(line)
                )
                if len(names) in widths and len(set(words)) >= 3 and (has_axes or plain):
                    found.append((has_axes, names))
        return max(found, key=lambda each: each[0])[1] if found else None

    def _mostly_numbers(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell.strip()]
        return 2 * sum(map(Dialect(self._dialect.delimiter).is_number, filled)) >= len(filled)

    def _points(self, lines: Iterator[str]) -> Iterator[Row]:
        kept = ("" if _is_comment(line) else line for line in lines)
        for number, row in enumerate(self._dialect.split(kept), 1):
            if len(row) == self._width and number > self._start and row[0] and row != self.header:
                yield number, row
            elif (cells := _trimmed(row)) and self._is_meant_as_point(number, cells):
                if not len(cells) <= self._width <= len(row):
                    raise PFNetError(
                        f"line {number:,} has {len(cells)} of the usual {self._width} "
                        "values; the file may be cut short"
                    )
                yield number, row
            elif len(cells) == 1 and cells[0].strip().isdecimal():
                self._promised += int(cells[0])

    def _is_meant_as_point(self, number: int, cells: list[str]) -> bool:
        if number <= self._start:  # titles, unless one looks like a damaged point
            return len(cells) == self._width and sum(map(self._dialect.is_number, cells)) >= 2
        # PTS files may hold several scans, each after its count.
        is_count = self._promised and len(cells) == 1 and cells[0].strip().isdecimal()
        return not is_count and [cell.strip() for cell in cells] != _trimmed(self.header or [])

    def _column(self, rows: list[Row], column: int) -> NDArray[Any]:
        cells = [row[column] for _, row in rows]
        if not self._numeric[column]:
            return np.array(cells)
        try:
            return np.array(cells, np.float64)
        except ValueError:
            return np.array([self._number(line, row[column]) for line, row in rows])

    def _number(self, line: int, cell: str) -> float:
        try:
            return self._dialect.number(cell)
        except ValueError:
            raise PFNetError(f"{cell[:40]!r} on line {line:,} is not a plain number") from None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENTS) and not line.startswith("#N/A")


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets add at the end."""
    return cells[: max((n + 1 for n, cell in enumerate(cells) if cell.strip()), default=0)]


def _is_blank(column: NDArray[Any]) -> bool:
    return column.dtype.kind == "f" and bool(np.isnan(column).all())


def _narrowed(column: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers become integers, and bytes where they fit, as colours do."""
    if (
        column.dtype.kind != "f"
        or not ((np.abs(column) < 2**53) & (column == np.rint(column))).all()
    ):
        return column
    return column.astype(np.uint8 if 0 <= column.min() <= column.max() <= 255 else np.int64)
