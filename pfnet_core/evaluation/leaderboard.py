"""A scoreboard as tables, with the words that say what was measured."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from pfnet_core.evaluation.conventions import Convention
from pfnet_core.evaluation.pairs import DIFFICULTIES, F_THRESHOLD, Figures
from pfnet_core.evaluation.protocols import is_view
from pfnet_core.evaluation.published import HOLE, MEAN_HOLE, SOURCES
from pfnet_core.evaluation.report import VIEW_UNITS
from pfnet_core.evaluation.scoreboard import HIGHER_IS_BETTER, MIN_RESAMPLED, RESAMPLES, Scoreboard
from pfnet_core.evaluation.table import NONE, Table, tabulate

_HOLE_UNITS = (
    "Errors are mean squared nearest distances x 1000 in the complete shape's unit sphere. Hole "
    "adds accuracy and completeness on the missing region; whole includes the input."
)


def title_of(board: Scoreboard) -> str:
    return f"{', '.join(board.scores)}{', raw,' * board.setting.raw} on {board.setting}"


def tables_of(board: Scoreboard) -> list[Table]:
    """One method's categories; or several methods' means, differences and categories."""
    method, *others = board.scores
    if others:
        tables = [_methods(board), _differences(board), _categories(board)]
        return [replace(tables[0], notes=_notes(board)), *tables[1:]]
    if board.convention:
        return [replace(_one_method(board, method), notes=_notes(board))]
    table = tabulate(board.report(method), beside_published=board.is_whole)
    return [replace(table, notes=table.notes + board.caveats)]


def flat_table(board: Scoreboard) -> Table:
    """All that `tables_of` says in one grid, for a spreadsheet."""
    first, *others = tables_of(board)
    if not others:
        return first
    headline, gaps = board.headline, {}
    for one, other, mean, interval in board.differences:
        gaps[one, other] = [mean, *(interval or (None, None))]
        gaps[other, one] = [-mean, *((-interval[1], -interval[0]) if interval else (None, None))]
    headings = [f"{headline}, {name}" for name in board.categories]
    headings += [
        f"{headline} less {n}{end}" for n in board.scores for end in ("", ", low", ", high")
    ]
    rows = [row + [NONE] * len(headings) for row in first.rows]
    for row, method in zip(rows, board.scores, strict=False):
        values: list[float | None] = [board.means(method, n)[headline] for n in board.categories]
        values += [each for other in board.scores for each in gaps.get((method, other), [None] * 3)]
        row[-len(headings) :] = map(_number, values)
    return replace(first, headings=first.headings + headings, rows=rows)


def to_dict(board: Scoreboard) -> dict[str, Any]:
    method, *others = board.scores
    about = asdict(board.setting) | {
        "missing": {name: list(map(str, keys)) for name, keys in board.missing.items()},
        "caveats": board.caveats,
    }
    if not (others or board.convention):
        return {"model": method} | about | board.report(method).to_dict()
    methods = {
        name: {
            "mean": board.means(name),
            "categories": {each: board.means(name, each) for each in board.categories},
        }
        for name in board.scores
    }
    return about | {
        "units": _units(board),
        "headline": board.headline,
        "shapes": {name: board.count(name) for name in board.categories},
        "inputs": len(board.keys),
        "mean_is_over": board.averaged,
        "methods": methods,
        "differences": [each._asdict() for each in board.differences],
        "published": _published(board),
        "published_sources": {name: SOURCES[name] for name in _published(board)},
    }


def _one_method(board: Scoreboard, method: str) -> Table:
    rows = [
        _row(board, name, board.count(name), board.means(method, name)) for name in board.categories
    ]
    footer = [_row(board, "mean", board.count(), board.means(method)), *_published_rows(board)]
    return Table(["category", "shapes", *board.measures], rows + footer, [], len(footer))


def _methods(board: Scoreboard) -> Table:
    rows = [_row(board, name, board.count(), board.means(name)) for name in board.scores]
    bold = {
        (row, column)
        for column, measure in enumerate(board.measures, 2)
        for row in _best([each[column] for each in rows], measure)
    }
    footer = _published_rows(board)
    return Table(["method", "shapes", *board.measures], rows + footer, [], len(footer), bold)


def _differences(board: Scoreboard) -> Table:
    rows = [
        [
            f"{each.first} less {each.second}",
            f"{each.mean:+.3f}",
            "{:+.3f} to {:+.3f}".format(*each.interval) if each.interval else NONE,
        ]
        for each in board.differences
    ]
    note = (
        f"Intervals are from {RESAMPLES:,} paired resamples of the shapes. One that holds 0 does "
        "not tell two methods apart."
    )
    if not board.differences[0].interval:
        note = f"An interval needs at least {MIN_RESAMPLED} shapes."
    return Table(["difference", board.headline, "95% interval"], rows, [note], footer=0)


def _categories(board: Scoreboard) -> Table:
    rows = [
        [name or "mean", str(board.count(name))]
        + [_number(board.means(method, name)[board.headline]) for method in board.scores]
        for name in (*board.categories, None)
    ]
    bold = {
        (number, 2 + column)
        for number, row in enumerate(rows)
        for column in _best(row[2:], board.headline)
    }
    return Table([f"{board.headline} by category", "shapes", *board.scores], rows, [], bold=bold)


def _row(board: Scoreboard, name: str, count: int, figures: Figures) -> list[str]:
    return [name, str(count), *(_number(figures.get(measure)) for measure in board.measures)]


def _number(value: float | None) -> str:
    return NONE if value is None else f"{value:.3f}"


def _best(cells: Sequence[str], measure: str) -> Iterable[int]:
    """By the digits that are shown, so that a tie looks like one."""
    best = (max if measure in HIGHER_IS_BETTER else min)(map(float, cells))
    return [place for place, cell in enumerate(cells) if float(cell) == best]


def _published(board: Scoreboard) -> dict[str, Figures]:
    if not board.is_whole:
        return {}
    if not (convention := board.convention):
        to_truth, from_truth = MEAN_HOLE.to_truth, MEAN_HOLE.from_truth
        errors = {
            "hole": round(MEAN_HOLE.total, 3),
            "accuracy": to_truth,
            "completeness": from_truth,
        }
        return {"PF-Net": errors} if set(board.averaged) == set(HOLE) else {}
    if convention.headline != board.headline:
        return {}
    return {name: {board.headline: value} for name, value in convention.published.items()}


def _published_rows(board: Scoreboard) -> list[list[str]]:
    return [
        [f"{name} (published)", NONE, *(_as_printed(figures.get(m)) for m in board.measures)]
        for name, figures in _published(board).items()
    ]


def _as_printed(value: float | None) -> str:
    """With two decimals or three, as the sources have them."""
    return _number(value).removesuffix("0")


def _notes(board: Scoreboard) -> list[str]:
    convention, categories = board.convention, board.averaged
    size = f"{board.count():,} shapes" if board.count() > 1 else "one shape"
    if len(board.keys) > len({key.index for key in board.keys}):
        size = f"{len(board.keys):,} inputs of {size}"
    if len(categories) < len(board.categories):
        mean = f"The mean is over {size}, and weighs these equally: {', '.join(categories)}."
    elif len(categories) > 1 and (not convention or convention.weighs_categories):
        mean = f"The mean is over {size}, and weighs the {len(categories)} categories equally."
    else:
        mean = f"The mean is over {size}."
    notes = [_units(board), mean]
    if published := _published(board):
        sources = "; ".join(
            f"{' and '.join(names)} from {source}"
            for source, names in groupby(published, SOURCES.get)
        )
        notes.append(f"The published rows were not measured here: {sources}.")
    return notes + board.caveats


def _units(board: Scoreboard) -> str:
    if not board.convention:
        return VIEW_UNITS if is_view(board.setting.protocol) else _HOLE_UNITS
    text = _definitions(board.convention, board.measures)
    if board.setting.protocol.startswith("corners"):
        shares = ", ".join(
            f"{share:.0%} ({name})"
            for name, share in DIFFICULTIES.items()
            if f"CD-L2 {name}" in board.measures
        )
        text += f" Each of eight corners takes {shares} of the points."
    return text


def _definitions(convention: Convention, measures: Sequence[str]) -> str:
    if "fidelity" in measures:
        return (
            "Fidelity is the mean squared distance from the input to the output, and MMD the least "
            "CD-L2 to a car of PCN: both x 1000, in lengths of the car's box."
        )
    unit = "the complete shape's unit sphere" if convention.in_unit_sphere else "the files' scale"
    return (
        f"The whole output is compared with the whole truth, in {unit}. CD-L1 averages the two "
        "directions' mean distances, x 1000. CD-L2 adds their mean squared distances, "
        f"x {convention.l2_factor}. The F-score's threshold is {F_THRESHOLD}, and DCD's alpha 1000."
    )
