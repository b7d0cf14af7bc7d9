"""A report as rows of text, for the terminal, the window and exported tables."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from pfnet_core.evaluation import published
from pfnet_core.evaluation.metrics import IN_AIR, Errors
from pfnet_core.evaluation.report import UNITS, VIEW_UNITS, Report, Score, ViewReport
from pfnet_core.evaluation.scans import CALIBRATED_BAND, UPRIGHT_DEGREES

NONE = "-"
VIEW_COLUMNS = {
    "CD-L1 input": ("input_chamfer", ".2f"),
    "CD-L1": ("chamfer", ".2f"),
    "precision": ("precision", ".3f"),
    "recall": ("recall", ".3f"),
    "F-score": ("f_score", ".3f"),
    "% worse": ("percent_worse", ".1f"),
    "calibration": ("calibration", ".1f"),
    "% up": ("percent_upright", ".1f"),
    "% named": ("category_accuracy", ".1f"),
}
"""By heading, the name in a `ViewReport`'s summary, and its format."""


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    notes: list[str]
    footer: int = 1
    """How many of the last rows stand apart, as the mean does."""
    bold: Set[tuple[int, int]] = frozenset()
    """Cells, by row and column."""


def tabulate(report: Report | ViewReport, *, beside_published: bool) -> Table:
    if isinstance(report, ViewReport):
        return _tabulate_views(report)
    papers: dict[str, Errors] = dict(published.HOLE)
    if set(report.averaged) == set(published.HOLE):
        papers["mean"] = published.MEAN_HOLE
    counts = {name: len(scores) for name, scores in report.shapes.items()}
    lines = [(name, counts[name], score) for name, score in report.categories.items()]
    lines.append(("mean", report.averaged_count, report.mean))
    columns: dict[str, Callable[[str, Score], object]] = {
        "hole": lambda _, score: score.hole,
        "hole, published": lambda name, _: papers.get(name) if beside_published else None,
        "whole": lambda _, score: score.whole,
        "regenerated": lambda _, score: score.regenerated,
        "F@.01": lambda _, score: f"{score.f_score_01:.3f}",
        "F@.02": lambda _, score: f"{score.f_score_02:.3f}",
        "F@.03": lambda _, score: f"{score.f_score_03:.3f}",
        "DCD": lambda _, score: f"{score.density_aware:.3f}",
        "mIoU in": lambda _, score: score.parts and f"{score.parts.input_miou:.1f}",
        "mIoU new": lambda _, score: score.parts and f"{score.parts.generated_miou:.1f}",
        "% in air": lambda _, score: f"{score.percent_in_air:.2f}",
        "% lone": lambda _, score: f"{score.percent_lone:.2f}",
    }
    if any(score.percent_empty for *_, score in lines):
        columns["% empty"] = lambda _, score: f"{score.percent_empty:.1f}"
    cells = {key: [cell(name, score) for name, _, score in lines] for key, cell in columns.items()}
    return _table(
        [(name, count) for name, count, _ in lines], cells, _notes(report, beside_published)
    )


def view_cell(figures: Mapping[str, Any], heading: str) -> str | None:
    name, style = VIEW_COLUMNS[heading]
    return None if figures.get(name) is None else format(figures[name], style)


def _tabulate_views(report: ViewReport) -> Table:
    lines = [*report.to_dict()["categories"].items(), ("mean", report.summary)]
    cells = {key: [view_cell(figures, key) for _, figures in lines] for key in VIEW_COLUMNS}
    notes = [VIEW_UNITS, "The mean is unweighted, over all categories."]
    notes.append("A shape is worse when the new points raise its CD-L1.")
    if any(cells["calibration"]):
        low, high = CALIBRATED_BAND
        notes.append(
            f"Calibration is the percentage near the truth of the new points with a confidence of "
            f"{low} to {high}: {report.summary['calibration_points']:,} in all."
        )
    if any(cells["% up"]):
        notes.append(f"Up counts as found within {UPRIGHT_DEGREES} degrees.")
    return _table([(name, figures["shapes"]) for name, figures in lines], cells, notes)


def _table(
    lines: Sequence[tuple[str, int]], cells: Mapping[str, Sequence[object]], notes: list[str]
) -> Table:
    """`lines` are the rows' names and numbers of shapes. Empty columns are left out."""
    cells = {heading: column for heading, column in cells.items() if any(column)}
    rows = [
        [name, str(count), *(str(cell or NONE) for cell in row)]
        for (name, count), *row in zip(lines, *cells.values(), strict=True)
    ]
    return Table(["category", "shapes", *cells], rows, notes)


def _notes(report: Report, beside_published: bool) -> list[str]:
    notes = [UNITS, f"The mean is unweighted, over {', '.join(report.averaged)}."]
    notes.append(
        f"A point is in the air when it is over {IN_AIR} from the complete shape, and lone when "
        "it is far from its neighbours."
    )
    if beside_published:
        notes.append(f"The published errors are PF-Net's, from {published.SOURCES['PF-Net']}.")
    if any(score.percent_empty for score in report.categories.values()):
        notes.append("An empty result's error on the hole is 0 / the hole's error from the input.")
    if (instance := report.instance_parts) and (by_class := report.class_parts):
        category = "given" if report.category_given else "predicted"
        notes += [
            f"Part mIoU over all categories, with the category {category}, as instance / class: "
            f"input {instance.input_miou:.1f} / {by_class.input_miou:.1f}, "
            f"generated {instance.generated_miou:.1f} / {by_class.generated_miou:.1f}.",
            f"Category accuracy: {instance.category_accuracy:.1f}%.",
        ]
    if located := report.located:
        notes.append(f"Holes located: {located}.")
    return notes
