"""The orienter's examples and loss. Examples stay in ShapeNet's axes, which it cannot tell."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pfnet_core import ops
from pfnet_core.models.network import Prediction
from pfnet_core.models.orienter.network import logits
from pfnet_core.models.orienter.standing import directions_on
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.mixture import augmented, scan_each
from pfnet_core.sensors.surfaces import Surfaces
from pfnet_core.taxonomy import CATEGORIES, UNLABELLED

_DIRECTIONS, _SHARPNESS = 640, 80
_WEIGHTS = {"up": 1.0, "front": 0.4, "height": 3.0, "category": 0.5}


class Examples(NamedTuple):
    cloud: Tensor
    """(B, input_size, 3), in farthest-point order."""
    category: Tensor
    """(B,)."""


def simulate(
    surfaces: Surfaces,
    category: Tensor,
    counts: tuple[int, ...],
    draws: Draws,
    *,
    input_size: int,
    augment: bool = True,
) -> Examples:
    if augment:
        surfaces = augmented(surfaces, category, draws)
    scans, _ = scan_each(surfaces, counts, draws)
    return Examples(ops.farthest_points(scans.points, input_size), category)


def loss_terms(prediction: Prediction, truth: Examples) -> dict[str, Tensor]:
    """Named terms for the log, and under "loss" the one to minimise."""
    extras, directions = prediction.extras, directions_on(truth.cloud.device, _DIRECTIONS)
    x, y, z = directions.T
    # Only ShapeNet's categories have a front. Other shapes are merely square with the axes.
    fronts = torch.where(truth.category[:, None] != UNLABELLED, x, x.abs().maximum(z.abs()))
    terms = {
        "up": _surprise(logits(extras["up"], directions), y.expand_as(fronts)),
        "front": _surprise(logits(extras["front"], directions), fronts),
        "height": (extras["heights"] - prediction.scales[1][..., 1]).abs().mean(),
        "category": cross_entropy(extras["category"], truth.category.clamp(max=len(CATEGORIES))),
    }
    return {"loss": torch.stack([_WEIGHTS[name] * terms[name] for name in terms]).sum(), **terms}


def _surprise(said: Tensor, cosines: Tensor) -> Tensor:
    return cross_entropy(said, (_SHARPNESS * cosines).softmax(dim=1))
