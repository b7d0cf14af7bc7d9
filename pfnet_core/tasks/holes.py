"""The tasks on an upright shape with one hole: filling it from a hint, and finding it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pfnet_core.datasets import Shape
from pfnet_core.evaluation.locating import evaluate_locator
from pfnet_core.evaluation.protocols import TOLD_PROTOCOLS, Case, make_case, make_cases
from pfnet_core.evaluation.scoring import answer, evaluate
from pfnet_core.geometry import Points
from pfnet_core.models.hole_model import HoleModel
from pfnet_core.models.locator.model import Locator
from pfnet_core.models.model import Model
from pfnet_core.models.network import Network
from pfnet_core.storage.previews import Preview
from pfnet_core.tasks.hedging import air_loss, scatter_loss
from pfnet_core.tasks.hole_batches import HoleBatch, HoleBatchMaker
from pfnet_core.tasks.task import BatchMaker, Losses, ModelT, Task, Track, Verdict

_AIR_PRICE, _LONE_PRICE = 0.02, 0.005
"""About how much error a loss gives up for 1% fewer such points, per unit of its weight."""


class _HoleTask(Task[Network, ModelT, HoleBatch]):
    def batch_maker(
        self, network: Network, shapes: Sequence[Shape], device: torch.device
    ) -> BatchMaker[HoleBatch]:
        return HoleBatchMaker(shapes, network, self.recipe, device)

    def losses(self, network: Network, batch: HoleBatch, epoch: int) -> Losses:
        cloud, hole, truth = batch
        prediction = network(cloud, hole)
        terms = network.loss(prediction, truth, epoch)
        *_, last_level = prediction.levels.values()
        real = truth.whole if network.regenerates_whole else truth.removed
        return Losses(terms, truth.from_frame(last_level), real)


class HoleCompletion(_HoleTask[Model]):
    def losses(self, network: Network, batch: HoleBatch, epoch: int) -> Losses:
        """The network's own terms, and those that the recipe adds."""
        terms, generated, real = super().losses(network, batch, epoch)
        assert generated is not None
        recipe = self.recipe
        if recipe.air_weight or recipe.scatter_weight:
            terms |= self._hedging_terms(generated, batch)
        extra_weights = {
            "parts": recipe.extra_part_weight,
            "air": recipe.air_weight,
            "scatter": recipe.scatter_weight,
        }
        for name, weight in extra_weights.items():
            if weight and name in terms:
                terms["loss"] = terms["loss"] + weight * terms[name]
        return Losses(terms, generated, real)

    def _hedging_terms(self, generated: Tensor, batch: HoleBatch) -> dict[str, Tensor]:
        terms, truth = {}, batch.truth
        with torch.autocast(generated.device.type, enabled=False):  # they measure small gaps
            if self.recipe.air_weight:
                terms["air"] = air_loss(generated, truth.whole)
            if self.recipe.scatter_weight:
                partial = truth.from_frame(batch.cloud)
                terms["scatter"] = scatter_loss(generated, partial, truth.removed)
        return terms

    def validate(self, model: Model, shapes: Sequence[Shape]) -> Verdict:
        recipe, raw = self.recipe, HoleModel(model.name, model.network)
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

    def preview(self, model: Model, shapes: Sequence[Shape]) -> Preview:
        cases = _preview_cases(shapes)
        return _preview(cases, [answer(model, case).points for case in cases])

    def scores(self, model: Model, shapes: Sequence[Shape], track: Track) -> dict[str, Any]:
        scores: dict[str, Any] = {}
        for protocol in TOLD_PROTOCOLS:
            cases = make_cases(track(shapes, f"Scoring under {protocol}"), protocol)
            report = evaluate(model, cases)
            scores[protocol] = report.mean.hole
            if protocol == "paper":
                scores |= {"regenerated": report.mean.regenerated, "parts": report.instance_parts}
        return {name: asdict(score) for name, score in scores.items() if score}


class HoleLocating(_HoleTask[Locator]):
    def validate(self, model: Locator, shapes: Sequence[Shape]) -> Verdict:
        located = evaluate_locator(model, make_cases(shapes, "blind"))
        figures = {"val_located": located.percent_within, "val_median": located.median_error}
        return Verdict(1 - located.percent_within / 100 + located.median_error, figures)

    def preview(self, model: Locator, shapes: Sequence[Shape]) -> Preview:
        cases = _preview_cases(shapes)
        return _preview(cases, [np.array([model.locate(case.partial).position]) for case in cases])

    def scores(self, model: Locator, shapes: Sequence[Shape], track: Track) -> dict[str, Any]:
        cases = make_cases(track(shapes, "Scoring under blind"), "blind")
        return {"located": asdict(evaluate_locator(model, cases))}


def _preview_cases(shapes: Sequence[Shape]) -> list[Case]:
    return [make_case(shape, "paper", number) for number, shape in enumerate(shapes)]


def _preview(cases: Sequence[Case], generated: Sequence[Points]) -> Preview:
    return Preview([case.partial for case in cases], [case.missing for case in cases], generated)
