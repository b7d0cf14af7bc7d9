"""How a text table separates its cells and writes its numbers."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from pfnet_core.errors import PFNetError

_DELIMITERS = (";", "\t", "|", ",", " ")
_LINES_IN_A_CELL = 50
GROUPED = re.compile(r"-?\d{1,3}([,.'\s]\d{3})+[.,]\d+")
MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none"})

Row = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal_comma: bool = True

    @classmethod
    def of(cls, lines: list[str]) -> "Dialect | None":
        """The one under which the most lines are points, if any are."""
        dialects = [cls(delimiter) for delimiter in _DELIMITERS]
        points = {each: list(filter(each.is_point, map(each.cells, lines))) for each in dialects}
        best = max(dialects, key=lambda each: len(points[each]))
        if not points[best]:
            return None
        # Beside decimal points, a comma could only group thousands, and is refused.
        rows = [[cell for cell in row if best.is_number(cell)] for row in points[best]]
        commas = all(sum("," in cell for cell in row) >= 3 for row in rows[:1])
        return cls(best.delimiter, commas or not any("." in cell for row in rows for cell in row))

    def cells(self, line: str) -> list[str]:
        """Of one line. A quotation mark that is not closed is a ditto or an inch."""
        return (self._quoted([line]) if '"' in line else None) or self._plain(line)

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """A quoted cell runs over several lines only if no later one is a point of its own."""
        source, ahead = enumerate(lines, 1), deque[tuple[int, str]]()
        while entry := ahead.popleft() if ahead else next(source, None):
            number, line = entry
            if '"' not in line:
                yield number, self._plain(line)
                continue
            joined, cells = [line], self._quoted([line])
            if cells is None:
                ahead.extend(islice(source, _LINES_IN_A_CELL - len(ahead)))
                plain = self._plain(line)
                begun = self.is_point(plain)
                for _, later in ahead:
                    joined.append(later)
                    after = self._plain(later)
                    whole = self._quoted(joined) if '"' in later else None
                    ends_it = whole and self._continues(plain, after, whole)
                    if self.is_point(after) and not ends_it and (begun or '"' not in later):
                        break
                    if cells := whole:
                        for _ in joined[1:]:
                            ahead.popleft()
                        break
            yield number, cells or self._plain(line)

    def number(self, cell: str) -> float:
        if cell.strip().lower() in MISSING:
            return float("nan")
        return float(self.with_point(cell))

    def with_point(self, cell: str) -> str:
        return (cell.replace(",", ".") if self.decimal_comma else cell).replace("−", "-")

    def is_number(self, cell: str) -> bool:
        try:
            self.number(cell)
        except ValueError:
            return False
        return bool(cell.strip())

    def is_point(self, row: list[str]) -> bool:
        return sum(map(self.is_number, row)) >= 3

    def _continues(self, first: list[str], last: list[str], whole: list[str]) -> bool:
        """Whether `last`, though it has three numbers, is only the rest of the row `first`."""
        if '"' in map(str.strip, first):  # a ditto
            return False
        places = [[n for n, c in enumerate(row) if self.is_number(c)][:3] for row in (first, last)]
        return len(whole) > len(first) or places[0] != places[1]

    def _plain(self, line: str) -> list[str]:
        return line.split() if self.delimiter == " " else line.rstrip("\n").split(self.delimiter)

    def _quoted(self, lines: list[str]) -> list[str] | None:
        if self.delimiter == " ":
            lines = [" ".join(line.split()) + "\n" for line in lines]
        try:
            return next(
                csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error:
            return None


def not_a_number(cell: str, line: int) -> PFNetError:
    return PFNetError(f"{cell.strip()[:40]!r} on line {line:,} is not a plain number")
