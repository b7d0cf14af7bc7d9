"""Tables and progress bars. Progress goes to stderr, so that results can be piped."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from pfnet_core.datasets import EDITION, Dataset, open_dataset
from pfnet_core.evaluation import table as plain


def new_table(headings: Sequence[str], text_columns: int = 1) -> Table:
    """A table whose first columns hold text, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column, heading in enumerate(headings):
        table.add_column(heading, justify="left" if column < text_columns else "right")
    return table


def drawn(tables: Iterable[plain.Table]) -> Iterator[str | Table]:
    """Each table, and then its notes."""
    for table in tables:
        grid = new_table(table.headings)
        for number, row in enumerate(table.rows):
            styles = ("bold" * ((number, column) in table.bold) for column in range(len(row)))
            grid.add_row(
                *map(Text, row, styles), end_section=number + 1 == len(table.rows) - table.footer
            )
        yield grid
        yield from table.notes


def show(items: Iterable[str | Table]) -> None:
    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 140
    for item in items:
        console.print(item)


def progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, highlight=False)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=not console.is_terminal,
    )


def open_with_progress(path: str, edition: int = EDITION) -> Dataset:
    with progress_bar() as bar:
        task = bar.add_task("Converting the data set, once", visible=False)
        dataset = open_dataset(
            path,
            lambda done, total: bar.update(task, completed=done, total=total, visible=True),
            edition=edition,
        )
    for note in dataset.notes:
        print(f"Left out: {note}", file=sys.stderr)
    return dataset
