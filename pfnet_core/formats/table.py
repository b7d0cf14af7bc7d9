"""Finding the header and the points among the lines of a text table."""

import re
from collections.abc import Iterable, Iterator

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import AXES
from pfnet_core.formats.dialect import GROUPED, Dialect, Row

_COMMENTS = ("#", "//", "%")
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum(me|a)?|gesamt|somme|итого|合计|mean|average|avg|mittelwert"
    r"|centroid|moyenne|median|min(imum)?|max(imum)?|count|st(d|dev|d\.? ?dev\.?))\s*:?",
    re.IGNORECASE,
)
_MOST_SUMMARIES, _MOST_TITLES = 8, 3


class Table:
    """What the first lines say of the whole file."""

    def __init__(self, head: list[str]) -> None:
        plain = Dialect.of([line for line in head if not _is_comment(line)])
        if not (dialect := plain or Dialect.of([line for line in head if line[1:2].strip()])):
            if any(GROUPED.search(line) for line in head):
                raise PFNetError("its numbers have thousands separators; save it without them")
            raise PFNetError("no line near its start has three numbers")
        self.dialect = dialect
        rows = {number - 1: cells for number, cells in dialect.rows(head)}
        points = [n for n, row in rows.items() if dialect.is_point(row)]
        points = [n for n in points if not (plain and _is_comment(rows[n][0]))]
        if not points:
            raise PFNetError("its numbers mix decimal points and commas")
        named = next(
            (n for n, row in rows.items() if _has_axes(row) and not _is_comment(row[0])), 0
        )
        if sum(n < named for n in points) <= _MOST_TITLES and named < points[-1]:
            points = [n for n in points if n >= named]  # a title can hold three numbers
        if _numbers_the_columns(rows[points[0]], [rows[n] for n in points[1:]]):
            self._header_line, self.header = points.pop(0) + 1, None
        else:
            self._header_line, self.header = self._find_header(head[: points[0]], rows[points[0]])
        self._start = points[0]
        self.width = len(self.header or _trimmed(max((rows[n] for n in points), key=len)))
        cells = [[rows[n][k] for n in points if k < len(rows[n])] for k in range(self.width)]
        self.numeric = [self._mostly_numbers(column) for column in cells]
        filled = [
            k for k, column in enumerate(cells) if self.numeric[k] and "".join(column).strip()
        ]
        self._needed = max(filled, default=self.width - 1) + 1
        """A row may stop short of the notes at its end, but not of its numbers."""
        self._starts_with_names = not self.numeric[0] or bool(
            self.header and re.search(r"id|name|label|no\b|nr|num|#", self.header[0].lower())
        )
        self.promised = 0
        self.summaries: list[str] = []
        """After `points`: the labels of the rows, such as Total, that were no points."""
        self.has_remarks = False
        """After `points`: whether there were titles or comments."""
        self._commented_points, self._named_as_summary = 0, ""

    @property
    def doubts(self) -> tuple[str, ...]:
        """After `points`: sentences on the rows that could be read either way."""
        count, name = self._commented_points, self._named_as_summary
        skipped = f"{count:,} of its comments look like points: if so, add a header, as id,x,y,z."
        return (skipped,) * bool(count) + (f"The row {name!r} was taken as a point.",) * bool(name)

    def points(self, lines: Iterable[str]) -> Iterator[Row]:
        """Rows of `width` cells."""
        held: list[Row] = []
        for number, row in self.dialect.rows(lines):
            first = row[0].strip() if row else ""
            if first[-1:].isdigit() and first[0] not in "#/%" and len(row) == self.width:
                usual = number > self._start and row != self.header
                if usual and not held:
                    yield number, row
                    continue
            if not (cells := _trimmed(row)) or number == self._header_line:
                continue
            if _is_comment(first) and not self._is_named(row):
                self.has_remarks = True
                self._commented_points += len(row) == self.width and self.dialect.is_point(row)
                continue
            label = _label(cells)
            if number > self._start + 1 and _SUMMARY.fullmatch(label):
                # Such a word is a point's name if other points follow, unless it is a total.
                if "total" in label.lower():
                    self.summaries.append(label)
                    continue
                if len(held) < _MOST_SUMMARIES:
                    held.append((number, row))
                    continue
            if self._is_meant_as_point(number, cells):
                yield from (self._fitted(*each) for each in (*held, (number, row)))
                if held or _SUMMARY.fullmatch(label):
                    self._named_as_summary = _label(held[0][1]) if held else label
                held.clear()
            elif len(cells) == 1 and label.isdecimal():
                self.promised += int(label)
            elif number <= self._start:
                self.has_remarks = True
        self.summaries += [_label(row) for _, row in held]

    def _is_named(self, row: list[str]) -> bool:
        """Whether what starts as a comment is a point with a name such as #3."""
        bare = self.dialect.delimiter == " " and not row[0].strip("#/%")
        fits = self._needed <= len(row) and len(_trimmed(row)) <= self.width
        return self._starts_with_names and not bare and fits and self.dialect.is_point(row)

    def _fitted(self, number: int, row: list[str]) -> Row:
        count, last = len(_trimmed(row)), self.width - 1
        if count > self.width and not self.numeric[last] and not self.dialect.is_point(row[last:]):
            return number, [*row[:last], self.dialect.delimiter.join(row[last:count])]
        if count > self.width or len(row) < self._needed:
            cause = "; the file may be cut short" * (count < self.width)
            raise PFNetError(f"line {number:,} has {count} of the usual {self.width} values{cause}")
        return number, (row + [""] * self.width)[: self.width]

    def _find_header(self, lines: list[str], first: list[str]) -> tuple[int, list[str] | None]:
        """The nearest line above the points that names their columns, after its number."""
        numbers = max(n + 1 for n, cell in enumerate(first) if self.dialect.is_number(cell))
        widths = range(len(_trimmed(first)), len(first) + 1)
        bare = [re.sub(r"^ *[#/%]+(?![,;\t|#/%])", "", line).strip(" \n") for line in lines]
        found = []
        for dialect in (self.dialect, Dialect(","), Dialect(" ")):
            for number, (line, text) in reversed(list(enumerate(zip(lines, bare, strict=True), 1))):
                names = [cell.strip() for cell in dialect.cells(text)]
                words = [name for name in names if name and not dialect.is_number(name)]
                has_axes = _has_axes(names)
                own = dialect is self.dialect and not _is_comment(line)
                # The first point's note may be missing, or be several words.
                notes = own and has_axes and numbers < len(names) and len(first) != len(names)
                notes &= _has_axes(names[:numbers]) and len(names) <= numbers + 1
                plain = own and dialect.delimiter != " "
                if (len(names) in widths or notes) and len(set(words)) >= 3 and (has_axes or plain):
                    found.append((has_axes, number, names))
        return max(found, key=lambda each: each[0])[1:] if found else (0, None)

    def _mostly_numbers(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell.strip()]
        return 2 * sum(map(Dialect(self.dialect.delimiter).is_number, filled)) >= len(filled)

    def _is_meant_as_point(self, number: int, cells: list[str]) -> bool:
        if number < self._header_line:
            return False
        if number <= self._start:  # titles, unless one looks like a damaged point
            return len(cells) == self.width and sum(map(self.dialect.is_number, cells)) >= 2
        # PTS files may hold several scans, each after its count.
        is_count = self.promised and len(cells) == 1 and cells[0].strip().isdecimal()
        return not is_count and [cell.strip() for cell in cells] != _trimmed(self.header or [])


def _numbers_the_columns(first: list[str], others: list[list[str]]) -> bool:
    """pandas writes 0, 1, 2 above columns with no names. Among whole numbers, that is a point."""
    names = first[1:] if not first[0] else first
    fractions = (
        any(not cell.lstrip("-").isdecimal() for cell in row[-len(names) :]) for row in others
    )
    return names == list(map(str, range(len(names)))) and bool(others) and all(fractions)


def _has_axes(names: list[str]) -> bool:
    return set(AXES) <= {name.strip().lower() for name in names}


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENTS) and not line.startswith("#N/A")


def _label(cells: list[str]) -> str:
    return next(cell.strip() for cell in cells if cell.strip())


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets add at the end."""
    return cells[: max((n + 1 for n, cell in enumerate(cells) if cell.strip()), default=0)]
