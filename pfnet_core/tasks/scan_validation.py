"""Judging the any-scan network by one look at each example, which is far cheaper than eight."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from pfnet_core import ops
from pfnet_core.datasets import Shape
from pfnet_core.evaluation.scans import NEAR
from pfnet_core.models.any_scan.examples import Examples, simulate
from pfnet_core.models.any_scan.loss import loss_terms
from pfnet_core.models.any_scan.network import AnyScan
from pfnet_core.models.loading import load_orienter
from pfnet_core.models.network import Prediction
from pfnet_core.models.orienter.network import Orienting
from pfnet_core.sensors.depth import with_enclosed
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.mixture import sensor_counts
from pfnet_core.sensors.surfaces import Surfaces
from pfnet_core.tasks.task import Verdict
from pfnet_core.taxonomy import category_number

_BATCH = 16
"""Enough for every common sensor. A few shapes are scanned again to fill it."""
_RECALLED_POINTS = 2048
_FAR_AWAY = 30.0


@torch.no_grad()
def validate(network: AnyScan, shapes: Sequence[Shape], device: torch.device) -> Verdict:
    """The error is the loss, so that the parts and the confidence count beside the surface."""
    network.eval()
    orienter = load_orienter(device="cpu").network.eval()
    rng, measures = np.random.default_rng(0), defaultdict(list)
    # Shuffled, since a place in the batch decides the sensor.
    order = np.resize(rng.permutation(len(shapes)), (math.ceil(len(shapes) / _BATCH), _BATCH))
    for number, indices in enumerate(order):
        some = [shapes[index] for index in indices]
        examples = _examples(some, network.input_size, orienter, number)
        batch = tree_map(lambda each: each.to(device), examples)
        batch = batch._replace(bounds=torch.full_like(batch.bounds, torch.nan))  # as for a user
        prediction = network(batch.cloud, batch.hole)
        measures["error"].append(loss_terms(prediction, batch)["loss"][None])
        measures["val_f_score"].append(_f_scores(prediction, batch))
    means = {name: float(torch.cat(values).mean()) for name, values in measures.items()}
    return Verdict(means.pop("error"), means)


def _examples(shapes: Sequence[Shape], input_size: int, orienter: Orienting, seed: int) -> Examples:
    """Made on the CPU, so that a run that moves to another device keeps its examples."""
    surfaces = Surfaces.joined([Surfaces.of(each) for each in shapes], torch.device("cpu"))
    categories = torch.tensor([category_number(each.entry.category) for each in shapes])
    draws = Draws.seeded(seed, len(shapes))
    counts = sensor_counts(len(shapes), np.random.default_rng(seed).random())
    return simulate(
        with_enclosed(surfaces),
        categories,
        counts,
        draws,
        input_size=input_size,
        orienter=orienter,
        augment=False,
    )


def _f_scores(prediction: Prediction, truth: Examples) -> Tensor:
    """Of the points that it calls unmeasured, for each example that lacks something."""
    fine, new = prediction.levels["fine"], prediction.extras["unmeasured"] > 0
    some, missing = truth.complete[:, :_RECALLED_POINTS], truth.missing[:, :_RECALLED_POINTS]
    added = fine.masked_fill(~new[..., None], _FAR_AWAY)
    precision = _share(ops.nearest_distances(fine, truth.complete) < NEAR**2, new)
    recall = _share(ops.nearest_distances(some, added) < NEAR**2, missing)
    return (2 * precision * recall / (precision + recall).clamp(min=1e-9))[missing.any(dim=1)]


def _share(hits: Tensor, among: Tensor) -> Tensor:
    return (hits & among).sum(dim=1) / among.sum(dim=1).clamp(min=1)
