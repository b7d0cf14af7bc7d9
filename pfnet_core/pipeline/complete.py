"""The whole way from a capture to what it lacks, for the command and the window alike."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from pfnet_core.cleaning.repeats import distinct
from pfnet_core.cleaning.strays import strays
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Points, Pose, Position, as_position
from pfnet_core.geometry.outliers import is_padding
from pfnet_core.models import MIN_POINTS, SCAN_MODEL, load_model
from pfnet_core.models.completion import (
    Count,
    check_confidence,
    check_count,
    check_seed,
)
from pfnet_core.pipeline.isolate import check_no_room, check_single_object
from pfnet_core.pipeline.objects import LABELS_SPREAD, SHOWN, Task, bundled_model, repair_of
from pfnet_core.pipeline.repair import Repair
from pfnet_core.scans.filling import sample_rows, spread_labels
from pfnet_core.surfaces.floors import Layout, find_layout
from pfnet_core.surfaces.stitching import Border, find_borders, welded
from pfnet_core.taxonomy import UNLABELLED

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

DETAIL_SIZE = 300_000
"""How many of a capture's points its floor, holes and surface are found from."""
_MIN_FLOOR_BORDER = 0.4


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
        min_confidence: points below it are left out; by default, its `default_threshold`.
        skip: the holes to leave open, by their numbers from 1 in an earlier result's `holes`.
        find_floor: if false, a floor is taken for a part of the object.
        seed: 0 for any-scan's likeliest completion, and any other for another plausible one.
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
    indices = sampled[~(ignored := strays(cloud[sampled]))]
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
        sample = detail[sample_rows(len(detail), SHOWN)]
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
        model = bundled_model(device)
    elif isinstance(model, str | Path):
        model = load_model(model, device)
    task = Task(model, mark, pose, category, seed, finished, layout, sights, borders)
    proposal = _repaired(objects, task, skip).scaled_up(len(cloud) / len(sampled))
    stray_share = float(ignored[~is_padding(cloud[sampled])].mean())
    proposal = replace(proposal, layout=layout, stray_share=stray_share)
    proposal = _with_parts(proposal, objects, cloud)
    if min_confidence is None:
        min_confidence = proposal.default_threshold
    return proposal.above(min_confidence).spread(count, seed)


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


def _repaired(objects: dict[int, Points], task: Task, skip: Collection[int]) -> Repair:
    repairs: list[Repair] = []
    for number, points in objects.items():
        earlier = sum(len(each.holes) for each in repairs)
        repairs.append(
            repair_of(points, number, task, {n - earlier - 1 for n in skip if n > earlier})
        )
        if task.hole:  # the others are only looked at
            task = replace(task, hole=None, finished=True)
    subjects = tuple(subject for each in repairs for subject in each.subjects)
    count = sum(len(subject.holes) for subject in subjects)
    if unknown := [number for number in skip if not 1 <= number <= count]:
        raise PFNetError(f"There is no hole {unknown[0]} to skip: the scan has {count}.")
    return replace(reduce(Repair.joined, repairs), subjects=subjects)


def _with_parts(repair: Repair, objects: dict[int, Points], cloud: Points) -> Repair:
    """With `input_parts` for all the caller's points, of which the first object's have any."""
    if repair.input_parts is None:
        unlabelled = repair.parts is None or (repair.parts == UNLABELLED).all()
        return replace(repair, parts=None) if unlabelled else repair
    number, points = next(iter(objects.items()))
    sample = points[sample_rows(len(points), SHOWN)]
    some = sample_rows(len(sample), LABELS_SPREAD)
    parts = spread_labels(repair.input_parts[some], sample[some], cloud)
    if repair.layout:
        parts[repair.layout.labels(cloud) != number] = UNLABELLED
    return replace(repair, input_parts=parts)
