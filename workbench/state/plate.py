"""The figure for a paper: a row for each chosen input, and a column for each method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from pfnet_core import PFNetError
from pfnet_core.evaluation.protocols import Protocol
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.geometry import Position
from workbench.state.document import ShapeName

Pick = Literal["median", "best", "worst", "largest difference"]
PICKS: tuple[Pick, ...] = get_args(Pick)
MAX_ROWS = 16


@dataclass(frozen=True)
class Row:
    shape: ShapeName
    label: str
    yaw: float = 0.84
    pitch: float = 0.42
    zoom: Annotated[float, Field(gt=0)] = 1.0
    inset: Position | None = None
    """The place that is shown enlarged."""


@dataclass(frozen=True)
class Plate:
    protocol: Protocol
    methods: tuple[str, ...]
    titles: tuple[str, ...]
    """Of the input, each method, and the truth if there is one."""
    rows: tuple[Row, ...] = ()
    by_error: bool = False
    """Whether the methods' points are coloured by their distance from the truth."""
    scores: bool = True

    def __post_init__(self) -> None:
        if len(self.titles) - len(self.methods) not in (1, 2):
            raise PFNetError("A figure has a title for the input, each method and the truth.")

    def with_row(self, number: int, row: Row | None) -> "Plate":
        """In place of that one, or after the last. None removes it."""
        rows = (*self.rows[:number], *filter(None, [row]), *self.rows[number + 1 :])
        return replace(self, rows=rows)

    def with_methods(self, titles: Mapping[str, str]) -> "Plate":
        """Those that it has keep their order and their titles, and the others follow."""
        first, *own = self.titles
        columns = {m: title for m, title in zip(self.methods, own, strict=False) if m in titles}
        columns |= {method: title for method, title in titles.items() if method not in columns}
        truth = own[len(self.methods) :]
        return replace(self, methods=tuple(columns), titles=(first, *columns.values(), *truth))

    def with_column_moved(self, number: int) -> "Plate":
        """That method's, past the next one."""
        methods, titles = list(self.methods), list(self.titles)
        methods.insert(number + 1, methods.pop(number))
        titles.insert(number + 2, titles.pop(number + 1))
        return replace(self, methods=tuple(methods), titles=tuple(titles))

    def with_paths(self, change: Callable[[str], str]) -> "Plate":
        rows = (
            replace(row, shape=replace(row.shape, data=change(row.shape.data), converted=""))
            for row in self.rows
        )
        return replace(self, methods=tuple(map(change, self.methods)), rows=tuple(rows))


def ranked(board: Scoreboard, pick: Pick) -> list[int]:
    """Places in `board.keys`, the fittest first: by the first method, or by the methods' spread."""
    errors = np.array([figures[board.headline] for figures in board.figures.values()])
    first = errors[0]
    unfitness = {
        "median": np.abs(first - np.median(first)),
        "best": first,
        "worst": -first,
        "largest difference": -np.ptp(errors, axis=0),
    }
    return np.argsort(unfitness[pick], kind="stable").tolist()
