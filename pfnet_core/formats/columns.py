"""Deciding what the columns of a table are."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import AXES, AmbiguousColumnsError, distinct
from pfnet_core.geometry.cloud import COLOUR, NORMAL, Fields

Column = NDArray[Any]

_AXIS_WORDS = (
    {"x", "easting", "east", "0"},
    {"y", "northing", "north", "1"},
    {"z", "elevation", "elev", "height", "altitude", "2"},
)
_FILLER = re.compile(r"[(\[].*|pos(ition)?|coord(inate)?s?|points?|vertex|(?<![a-z])([cm]?m|ft)\b")
_ENOUGH_TO_JUDGE = 8


def name_columns(
    columns: list[Column], header: list[str] | None, chosen: Sequence[str | int] | None
) -> Fields:
    """The columns by name, three of them x, y and z. `chosen` are names, or numbers from 1."""
    numbers = [f"column_{number}" for number in range(1, len(columns) + 1)]
    names = [name or number for name, number in zip(header or numbers, numbers, strict=True)]
    if chosen is not None:
        axes = _chosen_axes(chosen, names)
    else:
        axes = (header and _named_axes(header)) or _guessed_axes(columns, header)
    if any(columns[axis].dtype.kind not in "iuf" for axis in axes):
        raise PFNetError("its x, y or z column holds text")
    rest = [number for number in range(len(columns)) if number not in axes]
    if not header:
        _name_triples(names, columns, rest)
    ordered = distinct([*AXES, *(names[number] for number in rest)])
    return dict(zip(ordered, (columns[number] for number in (*axes, *rest)), strict=True))


def _chosen_axes(chosen: Sequence[str | int], names: list[str]) -> list[int]:
    known = {name.lower(): number for number, name in enumerate(names)}
    known |= {str(number + 1): number for number in range(len(names))}
    axes = [known.get(str(each).strip().lower(), -1) for each in chosen]
    if len(set(axes)) != 3 or len(axes) != 3 or -1 in axes:
        raise AmbiguousColumnsError(
            f"choose three different columns, from 1 to {len(names)} or by name, "
            f"not {' '.join(map(str, chosen))}"
        )
    return axes


def _named_axes(header: list[str]) -> list[int] | None:
    exact = [name.lower() for name in header]
    if {"lat", "latitude"} & set(exact) and not set(AXES) <= set(exact):
        raise PFNetError("it has degrees of latitude; project it to metres first")
    bare = [re.sub(r"[\W_]", "", _FILLER.sub("", name)) for name in exact]
    for names, words in ((exact, [{axis} for axis in AXES]), (bare, _AXIS_WORDS)):
        found = [[number for number, name in enumerate(names) if name in each] for each in words]
        if all(len(numbers) == 1 for numbers in found):
            return [numbers[0] for numbers in found]
    return None


def _guessed_axes(columns: list[Column], header: list[str] | None) -> list[int]:
    """The first three numeric columns, past one that counts the rows."""
    numeric = [number for number, column in enumerate(columns) if column.dtype.kind in "iuf"]
    names_some_axes = bool({name.lower() for name in header or ()} & set(AXES))
    if len(numeric) == 3 and not names_some_axes:
        return numeric
    if not header and len(numeric) > 3:
        first, *others = (columns[number] for number in numeric[:4])
        steps, fractions = (
            np.diff(first.astype(float)),
            all(each.dtype.kind == "f" for each in others),
        )
        whole, rising = first.dtype.kind != "f", len(steps) > 0 and (steps > 0).all()
        if whole and rising and (fractions or (steps == 1).all()):
            return numeric[1:4]
        # Otherwise it could be a label or a time just as well as x.
        if not (whole and fractions) and not (rising and len(first) >= _ENOUGH_TO_JUDGE):
            return numeric[:3]
    shown = header or [str(column[0]) for column in columns]
    listing = ", ".join(f"{number}: {text}" for number, text in enumerate(shown[:12], 1))
    raise AmbiguousColumnsError(f"it is not clear which columns are x, y and z ({listing})")


def _name_triples(names: list[str], columns: list[Column], rest: list[int]) -> None:
    """Recognise normals and colours, from the right, since PTS puts an intensity before them."""
    rest = [number for number in rest if columns[number].dtype.kind in "iuf"]
    while len(rest) >= 3:
        triple = np.column_stack([columns[number][:1000] for number in rest[-3:]])
        unit = np.allclose(np.linalg.norm(triple, axis=1), 1, atol=0.01)
        eight_bit = ((triple >= 0) & (triple <= 255) & (triple == np.rint(triple))).all()
        kind = NORMAL if unit else COLOUR if eight_bit else None
        if kind and kind[0] not in names:
            for name in reversed(kind):
                names[rest.pop()] = name
        else:
            rest.pop()
