"""Deciding what the columns of a table are."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import (
    AXES,
    IN_DEGREES,
    AmbiguousColumnsError,
    cloud_of,
    distinct,
    usual_names,
)
from pfnet_core.formats.dialect import GROUPED
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.fields import COLOUR, NORMAL

Column = NDArray[Any]
Chosen = Sequence[str | int] | None
"""The columns of x, y and z, by name or by number from 1."""
Triples = dict[tuple[str, ...], int]
"""`COLOUR` or `NORMAL`, and the first of its three columns."""

_AXIS_WORDS = (
    {"x", "easting", "east", "0"},
    {"y", "northing", "north", "1"},
    {"z", "elevation", "elev", "height", "altitude", "2"},
)
_FILLER = re.compile(r"[(\[].*|pos(ition)?|coord(inate)?s?|points?|vertex|(?<![a-z])([cm]?m|ft)\b")
_ANGLES = {"azimuth", "bearing", "theta", "phi", "zenith"}
_ENOUGH_TO_JUDGE, _SAMPLE = 8, 20_000
_CLEARLY_LIKELIER, _MOST_RETURNS = 0.4, 7


def find_axes(columns: list[Column], header: list[str] | None, chosen: Chosen) -> list[int]:
    """The places of x, y and z. The first few thousand rows are enough to tell."""
    if chosen is not None:
        axes = _chosen_axes(chosen, _names(header, len(columns)))
    else:
        first = [column[:_SAMPLE] for column in columns]
        axes = (header and _named_axes(header)) or _guessed_axes(first, header)
    # Were one of these passed over as a name, the columns after it would be taken for x, y and z.
    grouped = [n for n in range(max(axes)) if GROUPED.fullmatch(str(columns[n][0])) and not header]
    for number in (*axes, *grouped * (chosen is None)):
        if not _is_numeric(columns[number]):
            cell = str(columns[number][0])[:40]
            raise PFNetError(f"column {number + 1} holds {cell!r}, which is not a plain number")
    return axes


def cloud_of_table(
    columns: list[Column],
    header: list[str] | None,
    axes: list[int],
    typed: Sequence[Column | None] = (),
    usual: Triples | None = None,
) -> Cloud:
    """Without a header, normals and colours are known by their values or `usual` places."""
    names, notes = _names(header, len(columns)), list[str]()
    rest = [number for number in range(len(columns)) if number not in axes]
    if not header:
        triples, notes = _find_triples(columns, rest, usual or {})
        for kind, first in triples.items():
            names[first : first + 3] = kind
    ordered = usual_names(distinct([*AXES, *(names[number] for number in rest)]))
    places = dict(zip(ordered, (*axes, *rest), strict=True))
    cloud = cloud_of({name: columns[number] for name, number in places.items()})
    texts = {name: each for name, n in places.items() if typed and (each := typed[n]) is not None}
    return replace(cloud, typed=texts, notes=tuple(notes))


def _names(header: list[str] | None, count: int) -> list[str]:
    numbers = [f"column_{number}" for number in range(1, count + 1)]
    return [name or number for name, number in zip(header or numbers, numbers, strict=True)]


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
    bare = [re.sub(r"[\W_]", "", _FILLER.sub("", name)) for name in exact]
    for names, words in ((exact, [{axis} for axis in AXES]), (bare, _AXIS_WORDS)):
        found = [[number for number, name in enumerate(names) if name in each] for each in words]
        if all(len(numbers) == 1 for numbers in found):
            return [numbers[0] for numbers in found]
    if {"lat", "latitude"} & set(bare):
        raise PFNetError(IN_DEGREES)
    if _ANGLES & set(bare):
        raise PFNetError("its columns are angles and distances; convert them to x, y and z first")
    return None


def _guessed_axes(columns: list[Column], header: list[str] | None) -> list[int]:
    """The first three numeric columns, past one that numbers the points."""
    numeric = [number for number, column in enumerate(columns) if _is_numeric(column)]
    names_some_axes = bool({name.lower() for name in header or ()} & set(AXES))
    if len(numeric) == 3 and not names_some_axes:
        return numeric
    if not header and len(numeric) > 3:
        first = _first_axis([np.nan_to_num(columns[n].astype(float)) for n in numeric])
        if first is not None:
            return numeric[first : first + 3]
    shown = header or [str(column[0]).removesuffix(".0") for column in columns]
    listing = ", ".join(f"{number}: {text}" for number, text in enumerate(shown[:12], 1))
    raise AmbiguousColumnsError(f"it is not clear which columns are x, y and z ({listing})")


def _first_axis(columns: list[Column]) -> int | None:
    """None where the leading columns could be an id, a label, a time, or a place in a grid."""
    count, steps = len(columns[0]), np.diff(columns[0])
    whole = len(list(takewhile(_is_whole, columns)))
    fractions = len(columns) >= whole + 3 and not any(map(_is_whole, columns[whole : whole + 3]))
    kinds = [len(np.unique(column)) for column in columns[:4]]
    unique, enough = kinds[0] == count > 1, count >= _ENOUGH_TO_JUDGE
    if whole == 1 and fractions:
        return 1 if unique and (enough or (steps > 0).all()) else None
    if whole and unique and (steps == 1).all():
        return None if whole == 2 and fractions else 1
    if whole == 2 and fractions:
        return None
    rest = [columns[start : start + 3] for start in range(3, len(columns), 3)]
    if all(len(three) == 3 and _kind_of(three) for three in rest):
        return 0
    in_order = [(np.diff(each) >= 0).all() or (np.diff(each) <= 0).all() for each in columns[:2]]
    numbers_them = unique and (np.ptp(columns[0]) < 3 * count or min(kinds[1:3]) < 0.9 * count)
    labels_them = 10 * kinds[0] < min(kinds[1:])
    on_a_grid = whole > 1 and len(columns) > 4 and in_order[1]
    heights = 4 * max(kinds[:2]) <= count and (
        not whole or len(columns) == 4
    )  # over a grid of x and y
    if enough and (
        (in_order[0] and not heights) or on_a_grid or (whole and (numbers_them or labels_them))
    ):
        return None
    return None if whole > 2 and fractions and not _kind_of(columns[whole : whole + 3]) else 0


def _find_triples(
    columns: list[Column], rest: list[int], usual: Triples
) -> tuple[Triples, list[str]]:
    samples = [column[:: len(column) // _SAMPLE + 1] for column in columns]
    free = {number for number in rest if _is_numeric(columns[number])}
    found: Triples = {}
    notes = []
    for kind in (NORMAL, COLOUR):
        starts = [n for n in sorted(free) if {n + 1, n + 2} <= free]
        if usual.get(kind) in starts:
            starts = [usual[kind]]
        else:
            starts = [
                n
                for n in starts
                if _kind_of(samples[n : n + 3]) == kind and n not in usual.values()
            ]
        if kind == COLOUR and len(starts) > 1:
            scores = sorted((_likeness(samples[n : n + 3]), n) for n in starts)
            if scores[-1][0] - scores[-2][0] < _CLEARLY_LIKELIER:
                places = f"columns {starts[0] + 1} to {starts[-1] + 3}"
                return found, [
                    f"It is not clear which of {places} are the colour: name them in a header."
                ]
            starts = [scores[-1][1]]
            places = f"{starts[0] + 1} to {starts[0] + 3}"
            notes.append(f"Columns {places} were taken as the colour; if not, add a header.")
        if starts:
            found[kind] = starts[0]
            free -= {starts[0], starts[0] + 1, starts[0] + 2}
    return found, notes


def _kind_of(three: list[Column]) -> tuple[str, ...] | None:
    values = np.column_stack(three).astype(float)
    if not len(values := values[np.isfinite(values).all(axis=1)]):
        return None
    lengths, brightest = np.linalg.norm(values, axis=1), values.max(axis=0)
    if (unit := np.abs(lengths - 1) < 0.01).mean() > 0.5 and (unit | (lengths == 0)).all():
        return NORMAL
    if ((values.min(axis=0) >= 1) & (brightest <= _MOST_RETURNS)).sum() == 2:
        return None  # an intensity, a return's number and the number of returns
    in_bits = _is_whole(values) and (
        brightest.max() < 2**8 or 2**8 <= brightest.min() <= brightest.max() < 2**16
    )
    return COLOUR if values.min() >= 0 and (in_bits or 0 < brightest.max() <= 1) else None


def _likeness(three: list[Column]) -> float:
    """A colour's channels go together and vary alike, unlike an intensity or a label."""
    values = np.nan_to_num(np.column_stack(three).astype(float))
    variety = np.log([len(np.unique(column)) for column in values.T])
    spread = np.log(values.std(axis=0) + 1e-3 * values.max() + 1e-12)
    together = np.nan_to_num(np.abs(np.corrcoef(values.T))[np.triu_indices(3, 1)]).mean()
    return float(3 * together - np.ptp(variety) - np.ptp(spread))


def _is_numeric(column: Column) -> bool:
    return column.dtype.kind in "iuf"


def _is_whole(column: Column) -> bool:
    return bool((column == np.rint(column)).all())
