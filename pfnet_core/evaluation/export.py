"""Scores as CSV, JSON, Markdown or LaTeX. Names come from users' folders, and stay plain text."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path

from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.leaderboard import flat_table, tables_of, title_of, to_dict
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.evaluation.table import NONE, Table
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


def write_board(board: Scoreboard, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(board_as_text(board, path.suffix), encoding="utf-8", newline="")


def board_as_text(board: Scoreboard, suffix: str) -> str:
    """In the format that a file's name ends in."""
    if suffix.lower() == ".json":
        return json.dumps(to_dict(board), indent=2) + "\n"
    tables = [flat_table(board)] if suffix.lower() == ".csv" else tables_of(board)
    return tables_as_text(title_of(board), tables, suffix)


def tables_as_text(title: str, tables: Sequence[Table], suffix: str) -> str:
    match suffix.lower():
        case ".csv":
            return "".join(_csv(table, title) for table in tables)
        case ".md":
            return "\n\n".join([_in_markdown(title), *map(_markdown, tables)]) + "\n"
        case ".tex":
            return "\n".join(_latex(table, title) for table in tables)
    raise PFNetError(f"A table's name must end in {', '.join(TABLE_SUFFIXES)}.")


def _csv(table: Table, title: str) -> str:
    """With a number a cell, so each pair of errors takes two columns. The last has the notes."""
    names, *numbers = zip(table.headings, *table.rows, strict=True)
    columns = [list(map(as_plain_cell, names))]
    for heading, *cells in numbers:
        pairs = [("" if cell == NONE else cell).partition(" / ")[::2] for cell in cells]
        first, second = map(list, zip(*pairs, strict=True))
        if any(second):
            columns += [[f"{heading}, to truth", *first], [f"{heading}, from truth", *second]]
        else:
            columns.append([as_plain_cell(heading), *first])
    columns.append(["notes", as_plain_cell(" ".join([f"{title}.", *table.notes]))])
    csv.writer(text := io.StringIO()).writerows(zip_longest(*columns))
    return text.getvalue()


def _cells(table: Table, plain: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [
            bold % plain(cell) if (number, column) in table.bold else plain(cell)
            for column, cell in enumerate(row)
        ]
        for number, row in enumerate([table.headings, *table.rows], -1)
    ]


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~$!]", r"\\\g<0>", " ".join(text.split()))


def _markdown(table: Table) -> str:
    headings, *rows = _cells(table, _in_markdown, "**%s**")
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
    return "\n\n".join([grid, *map(_in_markdown, table.notes)])


def _in_latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX_WORDS))


def _latex(table: Table, title: str) -> str:
    heading, *rows = (" & ".join(row) + r" \\" for row in _cells(table, _in_latex, r"\textbf{%s}"))
    if table.footer:
        rows.insert(-table.footer, r"\hline")
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_in_latex(' '.join([f'{title}.', *table.notes]))}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}",
        *(r"\hline", heading, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
