"""A completed cloud as a closed surface."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from pfnet_core.cleaning.repeats import distinct
from pfnet_core.cleaning.strays import strays
from pfnet_core.errors import PFNetError
from pfnet_core.formats import write_cloud
from pfnet_core.formats.kinds import SURFACES, holds_faces
from pfnet_core.formats.storing import field_labels
from pfnet_core.geometry import Cloud, Indices, Mesh, Points
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import ADDED, COLOUR, NORMAL, Fields, padded, taken
from pfnet_core.geometry.vectors import Mask
from pfnet_core.models import MIN_POINTS
from pfnet_core.pipeline.attributes import labels_of
from pfnet_core.pipeline.closing import closing_faces
from pfnet_core.pipeline.complete import DETAIL_SIZE
from pfnet_core.pipeline.repair import Subject, Survey
from pfnet_core.scans.filling import Method, sample_rows
from pfnet_core.surfaces.painting import paint
from pfnet_core.surfaces.reconstruction import reconstruct
from pfnet_core.surfaces.stitching import vertex_normals
from pfnet_core.surfaces.surfels import spacing_of, tree_of

_CARRIED = (*COLOUR, "alpha", "part", "object")
_REACH = 4.0
"""A vertex within so many spacings or edges of a point follows it."""


def surface_of(cloud: Cloud, survey: Survey, objects: Collection[int] | None = None) -> Mesh:
    """The closed surface of what `completed` returned: of some `objects`, or by default all.

    A floor is left out. But a mesh that came in keeps all its faces, unless `objects` are chosen.
    """
    subjects = [each for each in survey.subjects if objects is None or each.number in objects]
    labels = labels_of(cloud.points, cloud.fields, survey)
    subjects = [each for each in subjects if np.count_nonzero(labels == each.number) >= MIN_POINTS]
    if not subjects:
        raise PFNetError("There is no such object to make a surface of.")
    if cloud.mesh:
        return _stitched(cloud, cloud.mesh, survey, subjects, whole=objects is None)
    pieces = [_reconstructed(_sample(cloud, labels == s.number), s, survey) for s in subjects]
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    vertices = np.concatenate([piece.vertices for piece in pieces])
    triangles = np.concatenate(
        [p.triangles + start for p, start in zip(pieces, starts, strict=False)]
    )
    fields = {name: np.concatenate([p.fields[name] for p in pieces]) for name in pieces[0].fields}
    order = np.argsort(fields["generated"], kind="stable")  # OBJ marks only a last run
    return Mesh.of_triangles(vertices[order], np.argsort(order)[triangles], taken(fields, order))


def takes_a_surface(target: Path, source: Cloud) -> bool:
    """Whether `target` gets one unasked: a format for meshes does, and a mesh stays a mesh."""
    return target.suffix.lower() in SURFACES or bool(source.mesh and holds_faces(target))


def write_surface(path: Path, source: Cloud, mesh: Mesh, *, overwrite: bool) -> list[str]:
    """As `write_cloud`. A stitched mesh goes with all else that `source`'s file held.

    The fields that the pipeline added are not named as left behind.
    """
    cloud, left = replace(source, mesh=mesh), list[str]()
    if not source.mesh:  # a new surface has none of the file's rows
        extras = tuple(Extra(each.label) for each in source.extras)
        cloud = Cloud(mesh.vertices, mesh=mesh, sensors=source.sensors, extras=extras)
        left = field_labels(name for name in source.fields if name not in mesh.fields)
    left += write_cloud(path, cloud, overwrite=overwrite)
    ours = field_labels([*NORMAL, *ADDED])
    return [each for each in dict.fromkeys(left) if each not in ours]


def _sample(cloud: Cloud, chosen: Mask) -> Cloud:
    indices = np.flatnonzero(chosen)
    indices = indices[sample_rows(len(indices), DETAIL_SIZE)]
    if len(measured := indices[~cloud.generated[indices]]) >= MIN_POINTS:  # new ones may be sparse
        indices = np.setdiff1d(indices, measured[strays(cloud.points[measured])])
    return cloud[indices[distinct(cloud.points[indices])]]


def _methods(cloud: Cloud) -> Indices:
    new = cloud.fields.get("generated", np.zeros(len(cloud))) == 1
    methods = cloud.fields.get("method", np.zeros(len(cloud))).astype(np.uint8)
    return np.where(new & (methods == Method.MEASURED), np.uint8(Method.NETWORK), methods)


def _reconstructed(cloud: Cloud, subject: Subject, survey: Survey) -> Mesh:
    methods = _methods(cloud)
    guessed = methods == Method.NETWORK
    guessed &= np.count_nonzero(~guessed) >= MIN_POINTS  # a file of new points alone
    openings = [
        hole.rim
        for hole, outcome in zip(subject.holes, subject.outcomes, strict=True)
        if hole.kind == "mouth" or outcome == "skipped"
    ]
    known = cloud.points[~guessed]
    vertices, triangles = reconstruct(
        known, cloud.points[guessed], survey.floor, subject.sights, openings
    )
    edge = np.median(np.linalg.norm(np.subtract(*vertices[triangles[:, :2].T]), axis=1))
    reach = _REACH * max(spacing_of(known), edge)
    fields = _fields_at(vertices, cloud, methods, reach)
    normals = vertex_normals(vertices, triangles).astype(np.float32)
    return Mesh.of_triangles(
        vertices, triangles, fields | dict(zip(NORMAL, normals.T, strict=True))
    )


def _fields_at(vertices: Points, cloud: Cloud, methods: Indices, reach: float) -> Fields:
    """Those of the point that each vertex follows. One that follows none has no confidence."""
    gaps, nearest = tree_of(cloud.points).query(vertices, eps=0.3, workers=-1)
    if len(measured := np.flatnonzero(methods == Method.MEASURED)):  # the surface prefers those
        own = tree_of(cloud.points[measured]).query(vertices, distance_upper_bound=reach / 3)[1]
        nearest[own < len(measured)] = measured[own[own < len(measured)]]
    fields = {name: cloud.fields[name][nearest] for name in _CARRIED if name in cloud.fields}
    near = gaps < reach
    method = np.where(near, methods[nearest], np.uint8(Method.CLOSED))
    confidence = cloud.fields.get("confidence", np.ones(len(cloud)))[nearest] * near
    paint(fields, ~near, vertices, cloud)
    return fields | {
        "generated": (method != Method.MEASURED).astype(np.uint8),
        "method": method,
        "confidence": confidence.astype(np.float32),
    }


def _stitched(
    cloud: Cloud, mesh: Mesh, survey: Survey, subjects: list[Subject], *, whole: bool
) -> Mesh:
    numbers, methods = [each.number for each in subjects], _methods(cloud)
    labels = labels_of(mesh.vertices, mesh.fields, survey)
    own = np.isin(labels, numbers)
    kept = ~(mesh.loose & mesh.generated) & (whole | own)
    mesh, guides = mesh.keeping(kept), cloud.points[methods != Method.MEASURED]
    points, patch = closing_faces(
        mesh.vertices, mesh.triangles, own[kept], guides, subjects, survey.floor
    )
    first = len(mesh.vertices)
    fields = {name: padded(values, len(points) - first) for name, values in mesh.fields.items()}
    if len(points) > first:
        made = _fields_at(points[first:], cloud, methods, _REACH * spacing_of(cloud.points))
        unguided = made["method"] == Method.MEASURED
        made["method"][unguided], made["confidence"][unguided] = Method.CLOSED, 0
        made["generated"][:] = 1
        made |= dict(zip(NORMAL, vertex_normals(points, patch)[first:].T, strict=True))
        for name in made.keys() & fields.keys():
            fields[name][first:] = made[name]
    return replace(mesh, vertices=points, faces=mesh.faces.with_triangles(patch), fields=fields)
