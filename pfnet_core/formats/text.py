"""Tables of text: XYZ, PTS, CSV and their kin. Columns other than x, y and z go back as typed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from charset_normalizer import from_path
from numpy.typing import NDArray

from pfnet_core.formats.columns import Chosen, Column, Triples, cloud_of_table, find_axes
from pfnet_core.formats.common import AXES, check_count, count_in, distinct
from pfnet_core.formats.dialect import Dialect, Row, not_a_number
from pfnet_core.formats.storing import flattened, with_colour_bytes, with_plain_names
from pfnet_core.formats.table import Table
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, taken

_HEAD_LINES = 200
_ROWS_AT_ONCE, _ENOUGH_TO_SUM = 20_000, 8
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
"""A few notes cannot tell code pages apart, so a table goes back in the one it was read in."""
_TEXT = np.dtypes.StringDType()
_USUAL: dict[str, Triples] = {".xyzrgb": {COLOUR: 3}, ".xyzn": {NORMAL: 3}}
_PTS: Triples = {COLOUR: 4}
_COLMAP_HEADER = "point3d_id\tx\ty\tz\tred\tgreen\tblue\terror\ttrack\n"
_WORDS_AFTER_A_SIGN = re.compile(r"\s*[-+@][\w .]*")


def read(path: Path, chosen: Chosen) -> Cloud:
    check_count(max(count_in(path, b"\n", b"\r")), things="lines", spare=_HEAD_LINES)
    encoding = from_path(path, threshold=np.inf, cp_isolation=_ENCODINGS)[0].encoding
    with path.open(encoding=encoding) as file:
        lines: Iterator[str] = chain([file.readline().lstrip("\ufeff")], file)
        head = list(islice(lines, _HEAD_LINES))
        if _is_colmaps(path, head):
            lines = _from_colmap(chain(head, lines))
            head = list(islice(lines, _HEAD_LINES))
        table = Table(head)
        rows = table.points(chain(head, lines))
        first = list(islice(rows, _ROWS_AT_ONCE))
        axes = find_axes(_at_a_glance(table, first), table.header, chosen)
        columns, typed = _read_columns(table, chain(first, rows), axes)
    check_count(table.promised, len(columns[0]))
    if count := _count_sums(columns, axes):
        columns = [column[:-count] for column in columns]
        typed = [None if text is None else text[:-count] for text in typed]
    header = table.header
    while (
        len(columns) > max(axes) + 1
        and not (header and header[len(columns) - 1])
        and _is_blank(columns[-1])
    ):
        columns.pop()
    is_pts = len(columns) == 7 and (table.promised or path.suffix.lower() == ".pts")
    usual = _PTS if is_pts else _USUAL.get(path.suffix.lower())
    cloud = cloud_of_table(columns, header and header[: len(columns)], axes, typed, usual)
    extras = [Extra(f"the row {label!r}") for label in dict.fromkeys(table.summaries)]
    extras += [Extra("the row of totals")] * bool(count)
    extras += [Extra("the titles and comments")] * table.has_remarks
    notes = (*cloud.notes, *table.doubts)
    code_page = None if encoding.startswith("utf") else encoding
    if code_page and any(each.dtype == _TEXT for each in columns):
        notes += ("Its text was read as Western European; if that is wrong, save it as UTF-8.",)
    return replace(cloud, extras=(*extras, Extra("", "text", code_page)), notes=notes)


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    """The first line names the columns: in XYZ as a comment, which its readers skip."""
    suffix = path.suffix.lower()
    commas = suffix == ".csv"
    fields, left = (
        (cloud.fields, []) if cloud.extras_of("text") else with_colour_bytes(cloud.fields)
    )
    if not commas and cloud.path and cloud.path.suffix.lower() != suffix:  # read by their places
        fields = {name: fields[name] for name in COLOUR if name in fields} | fields
        if suffix == ".txt":
            fields, renamed = with_plain_names(fields)
            left += renamed
    columns = dict(zip(AXES, cloud.points.T, strict=True)) | flattened(fields)
    names = distinct(as_plain_cell(n if commas else re.sub(r"\s+", "_", n)) for n in columns)
    delimiter = "," if commas else " "
    encoding = next(filter(None, cloud.extras_of("text")), "utf_8")

    def write_lines(rows: Iterable[Iterable[str]]) -> None:
        file.write("".join(f"{delimiter.join(row)}\n" for row in rows).encode(encoding))

    write_lines([["#"] * (suffix == ".xyz") + [_quoted(name, commas) for name in names]])
    for start in range(0, len(cloud), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        typed = taken(cloud.typed, rows)
        cells = [_cells(values[rows], typed.get(name), commas) for name, values in columns.items()]
        write_lines(zip(*cells, strict=True))
    return left


def as_plain_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if len(text) > 1 and text.lstrip()[:1] in tuple("=+-@") else text


def _is_colmaps(path: Path, head: list[str]) -> bool:
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    bare = path.stem.lower() == "points3d" and first[:1].isdigit() and len(first.split()) >= 8
    return bare or any("POINT3D_ID, X" in line for line in head[:5])


def _from_colmap(lines: Iterable[str]) -> Iterator[str]:
    """Its points3D.txt as a table, with each point's track in one cell."""
    yield _COLMAP_HEADER
    for line in lines:
        if count := re.match(r"# Number of points: (\d+)", line):
            yield f"{count[1]}\n"
        elif not line.startswith("#"):
            yield "\t".join([*line.strip().split(maxsplit=8), ""][:9]) + "\n"


def _at_a_glance(table: Table, rows: list[Row]) -> list[Column]:
    """The first rows as columns, with NaN for the odd word among numbers."""
    columns, dialect = [], table.dialect
    for numeric, cells in zip(
        table.numeric, zip(*(row for _, row in rows), strict=True), strict=True
    ):
        values = _numbers(cells, dialect) if numeric else None
        if numeric and values is None:
            values = np.array(
                [dialect.number(c) if dialect.is_number(c) else np.nan for c in cells]
            )
        is_text = values is None or not "".join(cells).strip()
        columns.append(np.array(cells, _TEXT) if is_text else np.asarray(values))
    return columns


def _read_columns(
    table: Table, rows: Iterator[Row], axes: list[int]
) -> tuple[list[Column], list[Column | None]]:
    """Each column's values, and its text where that is not simply what those would print as."""
    pieces: list[list[tuple[Column | None, Column | None]]] = [[] for _ in range(table.width)]
    count = 0
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        check_count(count := count + len(chunk))
        for number, cells in enumerate(zip(*(row for _, row in chunk), strict=True)):
            if number not in axes:
                pieces[number].append(_parsed(cells, table.dialect))
            elif (values := _numbers(cells, table.dialect)) is not None:
                pieces[number].append((values, None))
            else:
                bad = next(n for n, c in enumerate(cells) if _numbers([c], table.dialect) is None)
                raise not_a_number(cells[bad], chunk[bad][0])
    columns, typed = list[Column](), list[Column | None]()
    while pieces:
        piece = pieces.pop(0)
        numbers = [values for values, _ in piece if values is not None]
        text = None
        if any(each is not None for _, each in piece):
            text = np.concatenate([np.asarray(v, _TEXT) if t is None else t for v, t in piece])
        if text is not None and len(numbers) < len(piece):
            columns.append(text)
            typed.append(None)
        else:
            columns.append(_narrowed(np.concatenate(numbers)))
            decimal = text is not None and table.dialect.decimal_comma
            typed.append(
                np.strings.replace(text, ",", ".") if text is not None and decimal else text
            )
    return columns, typed


def _parsed(cells: Sequence[str], dialect: Dialect) -> tuple[Column | None, Column | None]:
    text = np.array(cells, _TEXT)
    with suppress(ValueError, OverflowError):
        whole = text.astype(np.int64)  # as doubles would round a time in nanoseconds
        return _narrowed(whole), None if (whole.astype(_TEXT) == text).all() else text
    values = _numbers(cells, dialect)
    if values is not None and np.strings.isdecimal(text[np.abs(values) >= 2**53]).any():
        return None, text  # such whole numbers with gaps among them fit no type
    return values, text


def _numbers(cells: Sequence[str], dialect: Dialect) -> Column | None:
    with suppress(ValueError):
        return np.array(cells, np.float64)
    with suppress(ValueError):
        return np.array([dialect.number(cell) for cell in cells])
    return None


def _quoted(text: str, commas: bool) -> str:
    needed = re.search(r'[,"\r\n]|^ ', text) if commas else re.search(r'[\s"]|^$', text)
    return '"{}"'.format(text.replace('"', '""')) if needed else text


def _count_sums(columns: list[Column], axes: list[int]) -> int:
    """How many of the last rows are, whatever their label, the sum of the points and their mean."""
    for count in (1, 2):
        above = [columns[axis][:-count].astype(float) for axis in axes]
        if len(above[0]) < _ENOUGH_TO_SUM:
            break
        last = np.column_stack([columns[axis][-count:] for axis in axes])
        sums, tolerance = (
            np.array([np.nansum(each) for each in above]),
            0.01 * np.array([np.nanstd(each) for each in above]),
        )
        is_sum = (np.abs(last - sums) <= tolerance + 1e-5 * np.abs(sums)).all(axis=1) & last.any(
            axis=1
        )
        is_mean = (np.abs(last - sums / len(above[0])) <= tolerance).all(axis=1)
        if is_sum.any() and (is_sum | is_mean).all() and np.abs(sums).max() > 10 * tolerance.max():
            return count
    return 0


def _cells(values: NDArray[Any], typed: Column | None, commas: bool) -> list[str]:
    if values.dtype.kind not in "iuf":
        return [
            _quoted(each if _WORDS_AFTER_A_SIGN.fullmatch(each) else as_plain_cell(each), commas)
            for each in values.astype(_TEXT).tolist()
        ]
    cells = list(map(str, values.tolist()))
    missing = np.isnan(values)
    for row in np.flatnonzero(missing):
        cells[row] = "" if commas else "nan"
    if typed is not None and (meant := _numbers(texts := typed.tolist(), Dialect(","))) is not None:
        for row in np.flatnonzero((meant == values) | (missing & np.isnan(meant) & commas)):
            cells[row] = texts[row].strip()
    return cells


def _is_blank(column: Column) -> bool:
    return column.dtype.kind == "f" and bool(np.isnan(column).all())


def _narrowed(column: Column) -> Column:
    """Whole numbers become integers, and bytes where they fit, as colours do."""
    if (
        column.dtype.kind == "f"
        and not ((np.abs(column) < 2**53) & (column == np.rint(column))).all()
    ):
        return column
    return column.astype(np.uint8 if 0 <= column.min() <= column.max() <= 255 else np.int64)
