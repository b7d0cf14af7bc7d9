"""Judging weights on the validation split."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pfnet_core.datasets import Shape
from pfnet_core.evaluation.locating import evaluate_locator
from pfnet_core.evaluation.protocols import TOLD_PROTOCOLS, make_case, make_cases
from pfnet_core.evaluation.scoring import answer, evaluate
from pfnet_core.models.locator import Locator
from pfnet_core.models.model import Model
from pfnet_core.storage.previews import Preview
from pfnet_core.training.recipe import Recipe

_PREVIEWED = 4
_AIR_PRICE, _LONE_PRICE = 0.02, 0.005
"""About how much error a loss gives up for 1% fewer such points, per unit of its weight."""


class Verdict(NamedTuple):
    error: float
    """What the best weights have least of."""
    figures: dict[str, float]
    """For the log."""


def validate(trained: Model | Locator, shapes: Sequence[Shape], recipe: Recipe) -> Verdict:
    if isinstance(trained, Locator):
        located = evaluate_locator(trained, make_cases(shapes, "blind"))
        figures = {"val_located": located.percent_within, "val_median": located.median_error}
        return Verdict(1 - located.percent_within / 100 + located.median_error, figures)
    raw = Model(trained.name, trained.network)
    raw.settles = False  # the losses see the network's own points, and the prices are for those
    # A model that only ever sees the paper's crops is chosen on those alone.
    protocols = TOLD_PROTOCOLS if recipe.paper_crop_share < 1 else ("paper",)
    reports = {name: evaluate(raw, make_cases(shapes, name)) for name in protocols}
    figures = {
        f"val_{name}": (report.mean.regenerated or report.mean.hole).total
        for name, report in reports.items()
    }
    error = sum(figures.values())
    if recipe.air_weight:  # or the first weights would win, with the points that were to go
        figures["val_air"] = sum(report.mean.percent_in_air for report in reports.values())
        error += _AIR_PRICE * recipe.air_weight * figures["val_air"]
    if recipe.scatter_weight:
        figures["val_lone"] = sum(report.mean.percent_lone for report in reports.values())
        error += _LONE_PRICE * recipe.scatter_weight * figures["val_lone"]
    if parts := reports["paper"].instance_parts:
        figures["val_miou"] = parts.input_miou
    return Verdict(error, figures)


def preview(trained: Model | Locator, shapes: Sequence[Shape]) -> Preview:
    """What the weights make of a few of `shapes`, always the same. A locator gives one point."""
    rows = np.unique(np.linspace(0, len(shapes) - 1, _PREVIEWED).round().astype(int))
    cases = [make_case(shapes[row], "paper", number) for number, row in enumerate(rows)]
    generated = [
        [trained.locate(case.partial).position]
        if isinstance(trained, Locator)
        else answer(trained, case).points
        for case in cases
    ]
    partial, missing = [case.partial for case in cases], [case.missing for case in cases]
    return Preview(np.array(partial), np.array(missing), np.array(generated))
