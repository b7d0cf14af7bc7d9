"""A report as CSV, JSON, Markdown or LaTeX. Names come from users' folders, and stay plain text."""

import csv
import io
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.protocols import Protocol
from pfnet_core.evaluation.report import Report, ViewReport
from pfnet_core.evaluation.table import Table, tabulate
from pfnet_core.formats.text import as_plain_cell
from pfnet_core.storage.atomic import replacing

TABLE_SUFFIXES = (".csv", ".json", ".md", ".tex")
_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
} | {sign: f"\\{sign}" for sign in "&%$#_{}"}


@dataclass(frozen=True)
class Setting:
    model: str
    data: str
    split: str
    protocol: Protocol
    raw: bool = False
    """Whether the user asked for no settling."""
    per_category: int | None = None
    """How many shapes of each category were scored at most, if not all."""

    def __str__(self) -> str:
        model = f"{self.model}, raw," if self.raw else self.model
        some = f" (the first {self.per_category} of each category)" if self.per_category else ""
        return f"{model} on {self.data}, {self.split} split{some}, protocol {self.protocol}"


@dataclass(frozen=True)
class Evaluation:
    setting: Setting
    report: Report | ViewReport
    beside_published: bool

    @property
    def table(self) -> Table:
        return tabulate(self.report, beside_published=self.beside_published)

    def write(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_text(self.as_text(path.suffix), encoding="utf-8", newline="")

    def as_text(self, suffix: str) -> str:
        """In the format that a file's name ends in."""
        match suffix.lower():
            case ".json":
                return json.dumps(asdict(self.setting) | self.report.to_dict(), indent=2) + "\n"
            case ".csv":
                return _csv(self.table)
            case ".md":
                return _markdown(self.table, str(self.setting))
            case ".tex":
                return _latex(self.table, str(self.setting))
        raise PFNetError(f"A table's name must end in {', '.join(TABLE_SUFFIXES)}.")


def _csv(table: Table) -> str:
    """With a number a cell, so each pair of errors takes two columns."""
    columns = [["category", *(as_plain_cell(row[0]) for row in table.rows)]]
    for heading, *cells in list(zip(table.headings, *table.rows, strict=True))[1:]:
        pairs = [cell.strip("-").partition(" / ")[::2] for cell in cells]
        first, second = map(list, zip(*pairs, strict=True))
        if any(second):
            columns += [[f"{heading}, to truth", *first], [f"{heading}, from truth", *second]]
        else:
            columns.append([heading, *first])
    csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
    return text.getvalue()


def _markdown(table: Table, title: str) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&#~$!]", r"\\\g<0>", " ".join(text.split()))

    rule = ["---"] + ["---:"] * (len(table.headings) - 1)
    rows = [map(plain, table.headings), rule, *(map(plain, row) for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([plain(title), grid, *map(plain, table.notes)]) + "\n"


def _latex(table: Table, title: str) -> str:
    def plain(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX_WORDS))

    heading, *rows, mean = (
        " & ".join(map(plain, row)) + r" \\" for row in (table.headings, *table.rows)
    )
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{plain(' '.join([f'{title}.', *table.notes]))}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}",
        *(r"\hline", heading, r"\hline", *rows, r"\hline", mean, r"\hline"),
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
