"""The completed cloud: the measured points, and new ones with all that makes them usable."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core.cleaning.repeats import distinct
from pfnet_core.geometry import Cloud, Indices, Points
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, has_numbers
from pfnet_core.geometry.outliers import outliers
from pfnet_core.geometry.vectors import Mask, dot
from pfnet_core.models import MIN_POINTS, SCAN_MODEL, load_model
from pfnet_core.pipeline.repair import Repair, Subject, Survey
from pfnet_core.scans.filling import SAMPLE_SIZE, sample_rows, spread_labels, with_new_points
from pfnet_core.surfaces.floors import BACKGROUND, FLOOR
from pfnet_core.surfaces.normals import outward_normals
from pfnet_core.surfaces.painting import paint
from pfnet_core.surfaces.reconstruction import joined
from pfnet_core.surfaces.stitching import vertex_normals
from pfnet_core.surfaces.surfels import Surfels, tree_of
from pfnet_core.taxonomy import UNLABELLED

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

_MAX_SURFELS = 30_000


def completed(cloud: Cloud, repair: Repair, model: "Model | None" = None) -> Cloud:
    """`cloud` as it came, and then the new points of what `complete` returned for it.

    All have the fields `generated`, `method`, `confidence`, `part` and normals, and on a floor
    `object`. `model` is the one that was used, if that was not the default.
    """
    own = {"method": repair.methods, "object": repair.objects}
    whole = with_new_points(cloud, repair.points, confidence=repair.confidence, fields=own)
    return described(whole, len(repair.points), repair, model)


def described(cloud: Cloud, count: int, survey: Survey, model: "Model | None" = None) -> Cloud:
    """Fill in the fields of a `cloud` to which `with_new_points` has just added `count`."""
    whole = _Table(cloud.points, cloud.fields, count, survey)
    tables = [whole]
    if mesh := cloud.mesh:
        if not has_numbers(mesh.fields, NORMAL):
            mesh = replace(
                mesh, fields=mesh.fields | _columns(vertex_normals(mesh.vertices, mesh.triangles))
            )
        tables.append(_Table(mesh.vertices, mesh.fields, count, survey))
    for subject in survey.subjects:
        own = whole.labels == subject.number
        known, new = (_sample(cloud.points, own & each) for each in (~whole.is_new, whole.is_new))
        if len(known) < MIN_POINTS:  # it has been cropped away
            continue
        surfels = joined(Surfels.resolving(cloud.points[known], _MAX_SURFELS), cloud.points[new])[0]
        normals = _oriented(surfels, subject, survey, whole if whole.had_normals else None, known)
        labelled = cloud.points[np.concatenate([known, new])]
        parts = _parts(labelled, subject, model)
        for table in tables:
            table.describe(subject.number, surfels.points, normals, labelled, parts)
            own_new = table.is_new & (table.labels == subject.number)
            paint(table.fields, own_new, table.points, cloud[known])
    if len(rest := _sample(cloud.points, whole.labels == BACKGROUND)) >= MIN_POINTS:
        surfels = Surfels.resolving(cloud.points[rest], _MAX_SURFELS)
        normals = _oriented(surfels, survey.subjects[0], survey, None, rest)
        whole.describe(BACKGROUND, surfels.points, normals, surfels.points, None)
    mesh = mesh and replace(mesh, fields=tables[1].finished())
    return replace(cloud, fields=whole.finished(), mesh=mesh)


def object_of(cloud: Cloud, survey: Survey, number: int) -> Cloud:
    """The measured and new points of one object of a completed `cloud`, off its floor."""
    own = cloud[labels_of(cloud.points, cloud.fields, survey) == number]
    mesh = cloud.mesh and cloud.mesh.keeping(
        labels_of(cloud.mesh.vertices, cloud.mesh.fields, survey) == number
    )
    return replace(own, mesh=mesh)


class _Table:
    """The fields of some points, as they are filled in one object at a time."""

    def __init__(self, points: Points, fields: Fields, count: int, survey: Survey) -> None:
        self.points, self.fields, self.layout = points, dict(fields), survey.layout
        self.is_new = np.arange(len(points)) >= len(points) - count
        self.labels = labels_of(points, fields, survey)
        self.had_normals = has_numbers(fields, NORMAL)
        self.normals = np.zeros((len(points), 3), np.float32)
        self.parts = np.array(fields.get("part", np.full(len(points), UNLABELLED, np.uint8)))
        for name in (*COLOUR, *NORMAL) if count else ():
            if name in fields:
                self.fields[name] = fields[name].copy()

    def describe(
        self, number: int, surfels: Points, normals: Points, labelled: Points, parts: Indices | None
    ) -> None:
        """Normals that the file had, and parts from an earlier completion, stay."""
        own = self.labels == number
        lacking = own & self.is_new if self.had_normals else own
        self.normals[lacking] = spread_labels(
            normals.astype(np.float32), surfels, self.points[lacking]
        )
        if parts is not None:
            lacking = own & (self.parts == UNLABELLED)
            self.parts[lacking] = spread_labels(parts, labelled, self.points[lacking])

    def finished(self) -> Fields:
        fields = self.fields | {"part": self.parts}
        if self.layout:
            fields["object"] = self.labels.astype(np.int32)  # Open3D reads no PLY shorts
            self.normals[self.labels == FLOOR] = self.layout.floor.up
        else:
            fields.pop("object", None)
        if not self.had_normals:
            return fields | _columns(self.normals)
        for name, values in (
            _columns(self.normals[self.is_new]).items() if self.is_new.any() else ()
        ):
            kind = fields[name].dtype
            fields[name][self.is_new] = values * (1 if kind.kind == "f" else np.iinfo(kind).max)
        return fields


def labels_of(points: Points, fields: Fields, survey: Survey) -> Indices:
    """Each point's object. A new point keeps the one that it was made for."""
    if survey.layout is None:
        return np.ones(len(points), np.int16)
    labels = survey.layout.labels(points)
    if has_numbers(fields, ("generated", "object")):
        made_for = (fields["generated"] == 1) & (fields["object"] > FLOOR)
        labels = np.where(made_for, fields["object"], labels)
    return labels


def _sample(points: Points, chosen: Mask) -> Indices:
    indices = np.flatnonzero(chosen)
    indices = indices[sample_rows(len(indices), 2 * SAMPLE_SIZE)]
    if len(indices) < MIN_POINTS:
        return indices
    indices = indices[~outliers(points[indices])]
    return indices[distinct(points[indices])]


def _oriented(
    surfels: Surfels, subject: Subject, survey: Survey, file: _Table | None, known: Indices
) -> Points:
    """Outwards. A sheet has no outside, so there the file's normals decide, or else the sensor."""
    normals, sidedness = outward_normals(surfels, survey.floor.up if survey.floor else None)
    if file:
        theirs = np.column_stack([file.fields[name][known] for name in NORMAL]).astype(float)
        towards = theirs[tree_of(file.points[known]).query(surfels.points, eps=1)[1]]
    elif len(subject.sights) == 1:
        towards = subject.sights[0].towards(surfels.points)
    else:
        return normals
    return np.where(((sidedness < 0.3) & (dot(normals, towards) < 0))[:, None], -normals, normals)


def _parts(points: Points, subject: Subject, model: "Model | None") -> Indices | None:
    """By `model` if it segments, and otherwise by the default one."""
    model = model or load_model(SCAN_MODEL)
    if model.segments and subject.category is None:
        return None
    labeller = model if model.segments else load_model(device=str(model.device))
    sample = points[sample_rows(len(points))]
    parts = labeller.segment(sample, category=subject.category, pose=subject.pose).astype(np.uint8)
    return parts if len(sample) == len(points) else spread_labels(parts, sample, points)


def _columns(normals: Points) -> Fields:
    return dict(zip(NORMAL, normals.astype(np.float32, copy=False).T, strict=True))
