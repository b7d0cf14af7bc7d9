"""The whole way from a capture to what it lacks, for the command and the window alike."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Indices, Points, Pose, Position, as_position
from pfnet_core.geometry.outliers import outliers
from pfnet_core.models import MIN_POINTS, SCAN_MODEL, Completion, load_model
from pfnet_core.models.completion import (
    MIN_CONFIDENCE,
    Count,
    check_confidence,
    check_count,
    check_seed,
)
from pfnet_core.pipeline.isolate import check_no_room, check_single_object
from pfnet_core.pipeline.repair import Repair
from pfnet_core.scans.filling import sample_rows, spread_labels
from pfnet_core.surfaces.floors import Layout, find_layout
from pfnet_core.surfaces.free_space import Sight
from pfnet_core.surfaces.rims import find_rims
from pfnet_core.surfaces.stitching import Border, find_borders, welded
from pfnet_core.surfaces.surfels import Surfels, distinct
from pfnet_core.taxonomy import UNLABELLED

if TYPE_CHECKING:
    from pfnet_core.models.any_scan.model import AnyScanModel
    from pfnet_core.models.model import Model
    from pfnet_core.pipeline.refine import Evidence

DETAIL_SIZE = 300_000
"""How many of a capture's points its floor, holes and surface are found from."""
_LABELS_SPREAD = 12_000
_MAX_SURFELS, _MIN_FLOOR_BORDER = 40_000, 0.4


@dataclass(frozen=True, eq=False)
class _Task:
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


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The matrices here are too narrow for more, which would only spin on the other cores."""
    with threadpool_limits(1, "blas"):
        yield


@_one_blas_thread()
def complete(
    points: ArrayLike | Cloud,
    hole: ArrayLike | None = None,
    *,
    model: "str | Path | Model" = SCAN_MODEL,
    pose: Pose | None = None,
    category: str | None = None,
    count: Count = "match",
    min_confidence: float | None = None,
    skip: Collection[int] = (),
    find_floor: bool = True,
    seed: int = 0,
    device: str = "auto",
) -> Repair:
    """Generate what a scan of one object lacks, or of several on a floor, in its coordinates.

    Without a `hole`, a complete object gets no points, nor does a `Cloud` that has been completed
    before, and what is neither of those two kinds of scan raises `NotAnObjectError`.

    Args:
        points: (N, 3) or a `Cloud`, in any pose, in any unit and at any offset.
        hole: the rough centre of the one region to fill; by default, all that is missing.
        model: a bundled name, a weights file, a run folder, or what `load_model` gave.
        pose: the rotation into ShapeNet's axes; by default, found.
        category: a name such as "Chair", which the parts then belong to; by default, predicted.
        count: how many points to return; "match" for the scan's density; None for the model's own.
        min_confidence: points below it are left out; by default, `default_confidence`.
        skip: the holes to leave open, by their numbers from 1 in an earlier result's `holes`.
        find_floor: if false, a floor is taken for a part of the object.
        seed: for thinning a large cloud, and for adding points to reach `count`.
        device: where a model that is named runs.
    """
    from pfnet_core.models.preparation import checked_cloud
    from pfnet_core.pipeline.sights import camera_at_origin, stated_sights

    check_count(count)
    check_confidence(min_confidence or 0)
    check_seed(seed)
    source = points if isinstance(points, Cloud) else None
    cloud = checked_cloud(points.points if isinstance(points, Cloud) else points)
    mark = None if hole is None else as_position(hole, "hole")
    finished = mark is None and source is not None and bool(source.generated.any())
    sampled = sample_rows(len(cloud), DETAIL_SIZE)
    indices = sampled[~outliers(cloud[sampled])]
    if (
        finished
        and source
        and np.count_nonzero(measured := ~source.generated[indices]) >= MIN_POINTS
    ):
        indices = indices[measured]
    indices = indices[distinct(cloud[indices])]
    if len(detail := cloud[indices]) < MIN_POINTS:
        raise PFNetError(
            f"Completion needs at least {MIN_POINTS} points, and without repeats and strays "
            f"there are {len(detail)}."
        )
    mesh = source and source.mesh
    borders = find_borders(mesh.vertices, welded(mesh.vertices, mesh.triangles)) if mesh else None
    find_floor = find_floor and _may_have_a_floor(borders, detail)
    layout = find_layout(detail) if find_floor else None
    objects = _objects(layout, detail, mark)
    if mark is None and not finished:
        sample = cloud[sample_rows(len(cloud))]
        if objects:
            check_no_room(sample)
        else:
            check_single_object(sample, allow_floor=not find_floor)
    sights = stated_sights(source, indices, detail)
    if layout and objects:
        sights = sights or camera_at_origin(detail, layout.floor)
    else:
        layout, objects = None, {1: detail}
    if model == SCAN_MODEL:
        model = _bundled(device)
    elif isinstance(model, str | Path):
        model = load_model(model, device)
    task = _Task(model, mark, pose, category, seed, finished, layout, sights, borders)
    proposal = _repaired(objects, task, skip).scaled_up(len(cloud) / len(sampled))
    proposal = _with_parts(replace(proposal, layout=layout), objects, cloud)
    if min_confidence is None:
        min_confidence = default_confidence(proposal)
    return proposal.above(min_confidence).spread(count, seed)


def default_confidence(proposal: Completion) -> float:
    """The threshold chosen on validation; but a hole that was marked or located is filled whole."""
    return MIN_CONFIDENCE if proposal.hole is None else 0.0


def scan_model_for(model: "Model") -> "AnyScanModel":
    """What finds the pose for `model`, and judges its points: itself, or the bundled any-scan."""
    from pfnet_core.models.any_scan.model import AnyScanModel

    return model if isinstance(model, AnyScanModel) else _bundled(str(model.device))


def _may_have_a_floor(borders: list[Border] | None, points: Points) -> bool:
    """A mesh's floor ends in a wide border. A plate of the object's own is closed at its edge."""
    if borders is None:
        return True
    reach = max((np.ptp(border.rim.points, axis=0).max() for border in borders), default=0)
    return bool(reach > _MIN_FLOOR_BORDER * np.ptp(points, axis=0).max())


def _objects(layout: Layout | None, points: Points, mark: Position | None) -> dict[int, Points]:
    """The points of each that stands on the floor, by its number. A marked one comes first."""
    if layout is None or (mark and layout.floor.heights(np.array(mark)) < layout.floor.tolerance):
        return {}
    labels = layout.labels(points)
    objects = [(number, points[labels == number]) for number in range(1, layout.count + 1)]
    objects = [(number, own) for number, own in objects if len(own) >= MIN_POINTS]
    if mark:
        objects.sort(key=lambda each: np.linalg.norm(each[1] - mark, axis=1).min())
    return dict(objects)


def _repaired(objects: dict[int, Points], task: _Task, skip: Collection[int]) -> Repair:
    repairs: list[Repair] = []
    for number, points in objects.items():
        earlier = sum(len(each.holes) for each in repairs)
        repairs.append(
            _repair(points, number, task, {n - earlier - 1 for n in skip if n > earlier})
        )
        if task.hole:  # the others are only looked at
            task = replace(task, hole=None, finished=True)
    subjects = tuple(subject for each in repairs for subject in each.subjects)
    count = sum(len(subject.holes) for subject in subjects)
    if unknown := [number for number in skip if not 1 <= number <= count]:
        raise PFNetError(f"There is no hole {unknown[0]} to skip: the scan has {count}.")
    return replace(reduce(Repair.joined, repairs), subjects=subjects)


def _repair(points: Points, number: int, task: _Task, skipped: set[int]) -> Repair:
    from pfnet_core.ops import one_thread
    from pfnet_core.pipeline.refine import refine
    from pfnet_core.pipeline.sights import evident_sight

    sample = points[sample_rows(len(points))]
    with one_thread(), ThreadPoolExecutor(1) as beside:
        gathering = beside.submit(_evidence, points, sample, number, task)
        proposal = _propose(sample, task)
    evidence, factor = gathering.result(), len(points) / len(sample)
    proposal = replace(proposal, matching_count=round(factor * proposal.matching_count))
    if not evidence.sights:
        sights = evident_sight(evidence.viewpoints, sample, proposal.points)
        evidence = replace(evidence, sights=sights)
    repair = refine(proposal, evidence, skipped, patches=scan_model_for(task.model) is task.model)
    if task.finished:
        repair = repair.taking(np.arange(0))
    parts: Indices = np.full(len(repair.points), UNLABELLED)
    if proposal.input_parts is not None and proposal.parts is not None and len(parts):
        some = sample_rows(len(sample), _LABELS_SPREAD)
        labelled = np.concatenate([sample[some], proposal.points])
        labels = np.append(proposal.input_parts[some], proposal.parts)
        parts = spread_labels(labels, labelled, repair.points)
    return replace(repair, parts=parts)


def _evidence(points: Points, sample: Points, number: int, task: _Task) -> "Evidence":
    from pfnet_core.pipeline.refine import Evidence
    from pfnet_core.pipeline.sights import possible_viewpoints

    layout, borders = task.layout, task.borders
    if borders and layout:
        borders = [b for b in borders if np.mean(layout.labels(b.rim.points) == number) > 0.5]
    floor, surfels = layout.floor if layout else None, Surfels.resolving(points, _MAX_SURFELS)
    rims = find_rims(surfels) if borders is None else []
    viewpoints = possible_viewpoints(sample, floor) if task.hole is None else sample[:0]
    return Evidence(number, surfels, len(points), floor, task.sights, viewpoints, rims, borders)


def _propose(sample: Points, task: _Task) -> Completion:
    model, scan_model, pose = task.model, scan_model_for(task.model), task.pose
    if pose is None and task.layout:
        pose = scan_model.orient(sample, up=task.layout.floor.up, seed=task.seed)
    told: dict[str, Any] = {"category": task.category, "seed": task.seed}
    if scan_model is model or task.hole is None:
        overview = scan_model.propose(sample, task.hole, pose=pose, **told)
        if scan_model is model or task.finished or not len(overview.points):
            return overview
        pose = pose or overview.pose
    pose = pose or scan_model.orient(sample, seed=task.seed)
    result = model.complete(sample, task.hole, pose=pose, **told)
    return replace(result, confidence=scan_model.judge(sample, result, seed=task.seed))


def _with_parts(repair: Repair, objects: dict[int, Points], cloud: Points) -> Repair:
    """With `input_parts` for all the caller's points, of which the first object's have any."""
    if repair.input_parts is None:
        unlabelled = repair.parts is None or (repair.parts == UNLABELLED).all()
        return replace(repair, parts=None) if unlabelled else repair
    number, points = next(iter(objects.items()))
    sample = points[sample_rows(len(points))]
    some = sample_rows(len(sample), _LABELS_SPREAD)
    parts = spread_labels(repair.input_parts[some], sample[some], cloud)
    if repair.layout:
        parts[repair.layout.labels(cloud) != number] = UNLABELLED
    return replace(repair, input_parts=parts)


@cache
def _bundled(device: str) -> "AnyScanModel":
    return cast("AnyScanModel", load_model(SCAN_MODEL, device))
