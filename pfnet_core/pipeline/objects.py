"""One object of a capture: what a model proposes for it, held against what its points show."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from pfnet_core.geometry import Indices, Points, Pose, Position
from pfnet_core.models import SCAN_MODEL, Completion, load_model
from pfnet_core.pipeline.repair import Repair
from pfnet_core.scans.filling import sample_rows, spread_labels
from pfnet_core.surfaces.floors import Layout
from pfnet_core.surfaces.free_space import Sight
from pfnet_core.surfaces.rims import find_rims
from pfnet_core.surfaces.stitching import Border
from pfnet_core.surfaces.surfels import Surfels
from pfnet_core.taxonomy import UNLABELLED

if TYPE_CHECKING:
    from pfnet_core.models.any_scan.model import AnyScanModel
    from pfnet_core.models.model import Model
    from pfnet_core.pipeline.refine import Observations

LABELS_SPREAD = 12_000
"""Other points take the part of the nearest of so many."""
SHOWN = 40_000
"""How many of an object's points a model is given."""
_MAX_SURFELS = 40_000


@dataclass(frozen=True, eq=False)
class Task:
    """What holds for each of a capture's objects."""

    model: "Model"
    hole: Position | None
    pose: Pose | None
    category: str | None
    seed: int
    finished: bool
    layout: Layout | None
    sights: list[Sight]
    borders: list[Border] | None


def repair_of(points: Points, number: int, task: Task, skipped: set[int]) -> Repair:
    """`skipped` are indices into the object's holes."""
    from pfnet_core.ops import one_thread
    from pfnet_core.pipeline.refine import refine
    from pfnet_core.pipeline.sights import evident_sight

    sample = points[sample_rows(len(points), SHOWN)]
    with one_thread(), ThreadPoolExecutor(1) as beside:
        gathering = beside.submit(_observed, points, sample, number, task)
        proposal = _propose(sample, task)
    observed, factor = gathering.result(), len(points) / len(sample)
    proposal = replace(proposal, matching_count=round(factor * proposal.matching_count))
    if not observed.sights:
        sights = evident_sight(observed.viewpoints, sample, proposal.points)
        observed = replace(observed, sights=sights)
    repair = refine(proposal, observed, skipped, patches=_scan_model_for(task.model) is task.model)
    if task.finished:
        repair = repair.taking(np.arange(0))
    parts: Indices = np.full(len(repair.points), UNLABELLED)
    if proposal.input_parts is not None and proposal.parts is not None and len(parts):
        some = sample_rows(len(sample), LABELS_SPREAD)
        labelled = np.concatenate([sample[some], proposal.points])
        labels = np.append(proposal.input_parts[some], proposal.parts)
        parts = spread_labels(labels, labelled, repair.points)
    return replace(repair, parts=parts)


def _observed(points: Points, sample: Points, number: int, task: Task) -> "Observations":
    from pfnet_core.pipeline.refine import Observations
    from pfnet_core.pipeline.sights import possible_viewpoints

    layout, borders = task.layout, task.borders
    if borders and layout:
        borders = [b for b in borders if np.mean(layout.labels(b.rim.points) == number) > 0.5]
    floor, surfels = layout.floor if layout else None, Surfels.resolving(points, _MAX_SURFELS)
    rims = find_rims(surfels) if borders is None else []
    viewpoints = possible_viewpoints(sample, floor) if task.hole is None else sample[:0]
    return Observations(number, surfels, len(points), floor, task.sights, viewpoints, rims, borders)


def _propose(sample: Points, task: Task) -> Completion:
    model, scan_model, pose = task.model, _scan_model_for(task.model), task.pose
    if pose is None and task.layout:
        pose = scan_model.orient(sample, up=task.layout.floor.up)
    told: dict[str, Any] = {"category": task.category, "seed": task.seed}
    if scan_model is model:
        return scan_model.propose(sample, task.hole, pose=pose, **told)
    if task.hole is None:
        overview = scan_model.propose(sample, pose=pose, category=task.category)
        if task.finished or not len(overview.points):
            return overview
        pose = pose or overview.pose
    result = model.complete(sample, task.hole, pose=pose or scan_model.orient(sample), **told)
    return replace(result, confidence=scan_model.judge(sample, result))


def _scan_model_for(model: "Model") -> "AnyScanModel":
    """What finds the pose for `model`, and judges its points: itself, or the bundled any-scan."""
    from pfnet_core.models.any_scan.model import AnyScanModel

    return model if isinstance(model, AnyScanModel) else bundled_model(str(model.device))


@cache
def bundled_model(device: str) -> "AnyScanModel":
    return cast("AnyScanModel", load_model(SCAN_MODEL, device))
