"""The whole way from a scan to what it lacks. The command and the window both come through here."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from pfnet_core.geometry import Cloud, Points, Pose
from pfnet_core.models import SCAN_MODEL, Completion, load_model
from pfnet_core.models.completion import (
    MIN_CONFIDENCE,
    Count,
    check_confidence,
    check_count,
    check_seed,
)
from pfnet_core.scans.filling import sample_rows, spread_labels

if TYPE_CHECKING:
    from pfnet_core.models.any_scan.model import AnyScanModel
    from pfnet_core.models.model import Model


def complete(
    points: ArrayLike | Cloud,
    hole: ArrayLike | None = None,
    *,
    model: "str | Path | Model" = SCAN_MODEL,
    pose: Pose | None = None,
    category: str | None = None,
    count: Count = "match",
    min_confidence: float | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Completion:
    """Generate what a scan of one object lacks, in its coordinates.

    Without a `hole`, a complete object gets no points, nor does a `Cloud` that has been completed
    before, and what is no single object raises `NotAnObjectError`.

    Args:
        points: (N, 3) or a `Cloud`, in any pose, in any unit and at any offset.
        hole: the rough centre of the one region to fill; by default, all that is missing.
        model: a bundled name, a weights file, a run folder, or what `load_model` gave.
        pose: the rotation into ShapeNet's axes; by default, found.
        category: a name such as "Chair", which the parts then belong to; by default, predicted.
        count: how many points to return; "match" for the scan's density; None for the model's own.
        min_confidence: points below it are left out; by default, `default_confidence`.
        seed: for thinning a large cloud, and for adding points to reach `count`.
        device: where a model that is named runs.
    """
    from pfnet_core.models.preparation import checked_cloud
    from pfnet_core.models.region import select
    from pfnet_core.pipeline.isolate import check_single_object

    check_count(count)
    check_seed(seed)
    check_confidence(min_confidence or 0)
    cloud = checked_cloud(points.points if isinstance(points, Cloud) else points)
    sample = cloud[sample_rows(len(cloud))]
    finished = hole is None and isinstance(points, Cloud) and bool(points.generated.any())
    if hole is None and not finished:
        check_single_object(sample)
    if model == SCAN_MODEL:
        model = _bundled(device)
    elif isinstance(model, str | Path):
        model = load_model(model, device)
    proposal = _propose(model, sample, hole, finished, pose=pose, category=category, seed=seed)
    if len(sample) < len(cloud):
        proposal = scaled_up(proposal, len(cloud) / len(sample))
        if proposal.input_parts is not None:
            parts = spread_labels(proposal.input_parts, sample, cloud)
            proposal = replace(proposal, input_parts=parts)
    if min_confidence is None:
        min_confidence = default_confidence(proposal)
    return select(proposal, count, min_confidence, seed)


def default_confidence(proposal: Completion) -> float:
    """The threshold chosen on validation; but a hole that was marked or located is filled whole."""
    return MIN_CONFIDENCE if proposal.hole is None else 0.0


def scaled_up(proposal: Completion, factor: float) -> Completion:
    """For a scan with `factor` times the points of the sample that `proposal` was made from."""
    return replace(proposal, matching_count=round(factor * proposal.matching_count))


def scan_model_for(model: "Model") -> "AnyScanModel":
    """What finds the pose for `model`, and judges its points: itself, or the bundled any-scan."""
    from pfnet_core.models.any_scan.model import AnyScanModel

    return model if isinstance(model, AnyScanModel) else _bundled(str(model.device))


def _propose(
    model: "Model", sample: Points, hole: ArrayLike | None, finished: bool, **told: Any
) -> Completion:
    scan_model = scan_model_for(model)
    if scan_model is model or hole is None:
        overview = scan_model.propose(sample, hole, **told)
        if finished:
            overview = overview.taking(np.arange(0))
        if scan_model is model or not len(overview.points):
            return overview
        told["pose"] = told["pose"] or overview.pose
    told["pose"] = told["pose"] or scan_model.orient(sample, seed=told["seed"])
    result = model.complete(sample, hole, **told)
    return replace(result, confidence=scan_model.judge(sample, result, seed=told["seed"]))


@cache
def _bundled(device: str) -> "AnyScanModel":
    return cast("AnyScanModel", load_model(SCAN_MODEL, device))
