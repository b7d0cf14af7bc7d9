"""The loss, measured in each complete shape's unit sphere."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from pfnet_core import ops
from pfnet_core.models.any_scan.examples import Examples
from pfnet_core.models.any_scan.heads import lattices_on
from pfnet_core.models.labelling import part_loss
from pfnet_core.models.local_geometry import bounds_of
from pfnet_core.models.network import Prediction
from pfnet_core.taxonomy import CATEGORIES, UNLABELLED

NEAR = 0.03
"""A point this near to the true surface counts as on it."""

_LABELLED_POINTS = 256
_WEIGHTS = {
    "accuracy": 5.0,
    "completeness": 5.0,
    "chamfer": 0.15,
    "mid": 3.0,
    "path": 0.15,
    "evenness": 0.4,
    "centre": 2.0,
    "bounds": 0.03,
    "on_surface": 0.3,
    "unmeasured": 0.15,
    "intact": 0.45,
    "parts": 0.2,
    "category": 0.02,
    "up": 0.03,
    "heading": 0.025,
    "height": 0.1,
}


def loss_terms(prediction: Prediction, truth: Examples) -> dict[str, Tensor]:
    """Named terms for the log, and under "loss" the one to minimise."""
    terms = _surface_terms(prediction, truth) | _seed_terms(prediction, truth)
    terms |= _pose_terms(prediction, truth) | _label_terms(prediction, truth)
    if "bounds" in prediction.extras:
        terms["bounds"] = _bounds_term(prediction, truth)
    return {"loss": torch.stack([_WEIGHTS[name] * terms[name] for name in terms]).sum(), **terms}


def _surface_terms(prediction: Prediction, truth: Examples) -> dict[str, Tensor]:
    """Plain distances lead: squared ones reward a haze over every place that a surface might be."""
    mid, fine, extras = prediction.levels["mid"], prediction.levels["fine"], prediction.extras
    # Measured surface earns nothing, or most points would shelter there and leave a sparse haze.
    intact = ~truth.missing.any(dim=1)
    allowed = truth.complete.where((truth.missing | intact[:, None])[..., None], 30.0)
    squares = ops.nearest_distances(torch.cat([fine, mid], dim=1), allowed)
    fine_off, mid_off = squares.tensor_split([fine.shape[1]], dim=1)
    uncovered = ops.nearest_distances(truth.target, fine)
    mid_uncovered = ops.nearest_distances(truth.target[:, ::2], mid)
    with torch.no_grad():
        to_scan = ops.nearest_distances(fine, truth.cloud)
        near = ((NEAR - fine_off.minimum(to_scan).sqrt()) / 0.004).sigmoid()
        unmeasured = (fine_off < to_scan) & ~intact[:, None]
    return {
        "accuracy": _keen_mean(fine_off),
        "completeness": _keen_mean(uncovered),
        "chamfer": _root(fine_off.mean(dim=1) + uncovered.mean(dim=1)),
        "mid": _mean_root(mid_off) + _mean_root(mid_uncovered),
        "on_surface": binary_cross_entropy_with_logits(extras["on_surface"], near),
        "unmeasured": binary_cross_entropy_with_logits(extras["unmeasured"], unmeasured.float()),
        "intact": binary_cross_entropy_with_logits(extras["intact"], intact.float()),
    }


def _seed_terms(prediction: Prediction, truth: Examples) -> dict[str, Tensor]:
    path, coarse = prediction.extras["path"], prediction.levels["coarse"]
    targets = truth.target[:, ::4].repeat_interleave(path.shape[1], dim=0)
    some = truth.target[:, :: truth.target.shape[1] // (2 * coarse.shape[1])]
    return {
        "path": _root(torch.add(*ops.chamfer_distance(path.flatten(0, 1), targets))),
        "evenness": _root(ops.transport_distance(coarse / 2, some / 2)),  # halved: a wider blur
        "centre": prediction.extras["centres"].abs().mean(),
    }


def _bounds_term(prediction: Prediction, truth: Examples) -> Tensor:
    """The faces' negative log-likelihood, counted from that of an error of a hundredth."""
    errors = (prediction.extras["bounds"] - bounds_of(truth.complete)).abs()
    scales = prediction.extras["bounds_scale"]
    return ((errors / scales + (100 * scales).log()) * truth.bounds.isnan()).mean()


def _pose_terms(prediction: Prediction, truth: Examples) -> dict[str, Tensor]:
    extras, (directions, angles) = prediction.extras, lattices_on(truth.up.device)
    ups = (50 * truth.up @ directions.T).softmax(dim=1)
    turns = angles - truth.heading
    # Only ShapeNet's categories have a front. Other shapes are merely square with the axes.
    has_front = truth.category[:, None] != UNLABELLED
    headings = torch.where(has_front, 160 * turns.cos(), 10 * (4 * turns).cos()).softmax(dim=1)
    heading = cross_entropy(extras["heading"], headings, reduction="none")
    heights = (prediction.scales[1] * truth.up[:, None]).sum(dim=2)
    return {
        "up": cross_entropy(extras["up"], ups),
        "heading": (heading * truth.upright[:, 0]).sum() / truth.upright.sum().clamp(min=1),
        "height": (extras["heights"] - heights).abs().mean(),
    }


def _label_terms(prediction: Prediction, truth: Examples) -> dict[str, Tensor]:
    labelling, some = prediction.labelling, slice(_LABELLED_POINTS)
    assert labelling is not None
    return {
        "parts": part_loss(labelling.at(truth.complete[:, some]), truth.parts[:, some]),
        "category": cross_entropy(labelling.category, truth.category.clamp(max=len(CATEGORIES))),
    }


def _mean_root(squares: Tensor) -> Tensor:
    return (squares + 1e-6).sqrt().mean()


def _keen_mean(squares: Tensor) -> Tensor:
    """The mean distance, with twice the slope near the surface: a hit beats two near misses."""
    distances = (squares + 1e-6).sqrt()
    return (distances - NEAR * (-distances / NEAR).expm1()).mean()


def _root(distances: Tensor) -> Tensor:
    """The root of each shape's distance, so that hard shapes do not drown the rest."""
    return (50 * distances).clamp(min=1e-8).sqrt().mean()
