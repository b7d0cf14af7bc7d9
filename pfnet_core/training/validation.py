"""Judging weights on the validation split."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pfnet_core.datasets import Dataset, Shape
from pfnet_core.evaluation.locating import evaluate_locator
from pfnet_core.evaluation.protocols import TOLD_PROTOCOLS, make_cases
from pfnet_core.evaluation.scoring import evaluate
from pfnet_core.models.locator import Locator
from pfnet_core.models.model import Model
from pfnet_core.training.recipe import Recipe

_MOST_OF_A_CATEGORY = 32
"""Scores weigh categories equally, so more of the large ones would cost time and add little."""


class Verdict(NamedTuple):
    error: float
    """What the best weights have least of."""
    figures: dict[str, float]
    """For the log."""


def validation_shapes(dataset: Dataset) -> list[Shape]:
    by_category = defaultdict(list)
    for index in dataset.indices("val"):
        by_category[dataset.entries[index].category].append(index)
    return dataset.read(row for rows in by_category.values() for row in rows[:_MOST_OF_A_CATEGORY])


def validate(trained: Model | Locator, shapes: Sequence[Shape], recipe: Recipe) -> Verdict:
    if isinstance(trained, Locator):
        located = evaluate_locator(trained, make_cases(shapes, "blind"))
        figures = {"val_located": located.percent_within, "val_median": located.median_error}
        return Verdict(1 - located.percent_within / 100 + located.median_error, figures)
    # A model that only ever sees the paper's crops is chosen on those alone.
    protocols = TOLD_PROTOCOLS if recipe.paper_crop_share < 1 else ("paper",)
    reports = {name: evaluate(trained, make_cases(shapes, name)) for name in protocols}
    figures = {
        f"val_{name}": (report.mean.regenerated or report.mean.hole).total
        for name, report in reports.items()
    }
    error = sum(figures.values())
    if parts := reports["paper"].instance_parts:
        figures["val_miou"] = parts.input_miou
    return Verdict(error, figures)
