"""A report as rows of text, for the terminal, the window and exported tables."""

from collections.abc import Callable
from dataclasses import dataclass

from pfnet_core.evaluation import published
from pfnet_core.evaluation.metrics import IN_AIR, Errors
from pfnet_core.evaluation.report import UNITS, Report, Score

_NONE = "-"


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    """One for each category, and last the mean."""
    notes: list[str]


def tabulate(report: Report, *, beside_published: bool) -> Table:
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
        "DCD": lambda _, score: f"{score.density_aware:.3f}",
        "mIoU in": lambda _, score: score.parts and f"{score.parts.input_miou:.1f}",
        "mIoU new": lambda _, score: score.parts and f"{score.parts.generated_miou:.1f}",
        "% in air": lambda _, score: f"{score.percent_in_air:.2f}",
        "% lone": lambda _, score: f"{score.percent_lone:.2f}",
    }
    cells = {key: [cell(name, score) for name, _, score in lines] for key, cell in columns.items()}
    cells = {heading: column for heading, column in cells.items() if any(column)}
    rows = [
        [name, str(count), *(str(cell or _NONE) for cell in row)]
        for (name, count, _), *row in zip(lines, *cells.values(), strict=True)
    ]
    return Table(["category", "shapes", *cells], rows, _notes(report))


def _notes(report: Report) -> list[str]:
    notes = [UNITS, f"The mean is unweighted, over {', '.join(report.averaged)}."]
    notes.append(
        f"A point is in the air when it is over {IN_AIR} from the complete shape, and lone when "
        "it is far from its neighbours."
    )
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
