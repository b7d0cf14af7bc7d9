"""How a text table separates its cells and writes its numbers."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pfnet_core.errors import PFNetError

_DELIMITERS = (";", "\t", "|", ",", " ")
MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none"})


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal_comma: bool = True

    @classmethod
    def of(cls, lines: list[str]) -> "Dialect":
        """The one under which the most lines are points."""
        dialects = [cls(delimiter) for delimiter in _DELIMITERS]
        points = {each: list(filter(each.is_point, each.split(lines))) for each in dialects}
        best = max(dialects, key=lambda each: len(points[each]))
        if not points[best]:
            raise PFNetError("no line near its start has three numbers")
        # Beside decimal points, a comma could only group thousands, and is refused.
        numbers = (cell for row in points[best] for cell in row if best.is_number(cell))
        return cls(best.delimiter, not any("." in cell for cell in numbers))

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.delimiter == " ":
            lines = (" ".join(line.split()) for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def number(self, cell: str) -> float:
        if cell.strip().lower() in MISSING:
            return float("nan")
        return float((cell.replace(",", ".") if self.decimal_comma else cell).replace("−", "-"))

    def is_number(self, cell: str) -> bool:
        try:
            self.number(cell)
        except ValueError:
            return False
        return bool(cell.strip())

    def is_point(self, row: list[str]) -> bool:
        return sum(map(self.is_number, row)) >= 3
