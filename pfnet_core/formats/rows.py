"""Between a file's rows and a cloud: meshes are sampled, and rows that are not finite set aside."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import IN_DEGREES, check_count, with_faces
from pfnet_core.formats.kinds import Format
from pfnet_core.formats.surfaces import sample, with_baked_colours
from pfnet_core.geometry import Cloud, Indices, Mesh, Points
from pfnet_core.geometry.cloud import Extra, Layout
from pfnet_core.geometry.fields import padded
from pfnet_core.taxonomy import UNLABELLED

_FARTHEST = 1e100
"""Distances must not overflow when they are squared."""
_MESH_SHARE = 0.5
"""Where the faces use fewer of the measured vertices than this, they are strays in a cloud."""


def from_rows(rows: Cloud) -> Cloud:
    check_count(len(rows))
    finite = np.asarray(np.isfinite(rows.points).all(axis=1))
    if not finite.any():
        raise PFNetError("none of its points is finite" if len(rows) else "it holds no points")
    if max(np.abs(axis).max(where=finite, initial=0) for axis in rows.points.T) > _FARTHEST:
        raise PFNetError(f"it is damaged: it has a coordinate beyond {_FARTHEST:g}")
    if _looks_geographic(rows.points[:: len(rows) // 10_000 + 1]):
        raise PFNetError(IN_DEGREES)
    mesh, dropped = rows.mesh, int((~finite).sum())
    if mesh:
        if not 0 <= mesh.faces.corners.min() <= mesh.faces.corners.max() < len(rows):
            raise PFNetError("a face names a vertex that it does not have")
        if np.mean(~mesh.loose[finite & ~(mesh.generated & mesh.loose)]) >= _MESH_SHARE:
            return _sampled(rows, mesh, finite)
    cloud = replace(rows[finite] if dropped else rows, mesh=None, dropped=dropped)
    if dropped or mesh or any(extra.by_row for extra in rows.extras):
        gaps, faces = np.flatnonzero(~finite), mesh.faces if mesh else None
        layout = Layout(len(cloud), _checksum(cloud.points), gaps, rows[gaps], faces)
        cloud = replace(cloud, layout=layout)
    return cloud


def as_rows(cloud: Cloud, kind: Format) -> tuple[Cloud, list[str]]:
    """What a writer of that kind is given, and the labels of what it cannot be."""
    left, layout = [], cloud.layout
    if cloud.mesh:
        cloud = replace(cloud, points=cloud.mesh.vertices, fields=cloud.mesh.fields)
    intact = layout is not None and _checksum(cloud.points[: layout.count]) == layout.checksum
    if layout and len(layout.gaps):
        if intact and "gaps" in kind.holds and not cloud.mesh:
            cloud = _with_gaps(cloud, layout.gap_rows, layout.gaps)
        else:
            left.append(f"{len(layout.gaps):,} rows that are not finite")
            intact = False
    if layout and layout.stray_faces and not cloud.mesh:
        if intact:
            cloud = with_faces(cloud, layout.stray_faces)
        else:
            left.append("the faces")
    if (cloud.mesh and "faces" not in kind.holds) or (cloud.from_mesh and not cloud.mesh):
        left.append("the faces")
    if cloud.sensors and ("sensor" not in kind.holds or (kind.name == "pcd" and not cloud.sensor)):
        left.append("the sensor's position")
    kept = [
        each for each in cloud.extras if each.format == kind.name and (intact or not each.by_row)
    ]
    left += [each.label for each in cloud.extras if each.label and each not in kept]
    return replace(cloud, extras=tuple(kept)), left


def _looks_geographic(points: Points) -> bool:
    """Beside heights in metres, degrees make any object a needle, far from the origin."""
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    across, height = (high - low)[:2], high[2] - low[2]
    on_earth = np.abs(high[:2]).max() <= 180 and 100 * across.max() < np.abs(low[:2]).min() <= 90
    return bool(on_earth and across.min() > 0 and height > 1000 * across.max())


def _sampled(rows: Cloud, mesh: Mesh, finite: NDArray[np.bool_]) -> Cloud:
    layout, extras, dropped = None, rows.extras, int((~finite).sum())
    if dropped:
        mesh, extras = mesh.keeping(finite), (*extras, Extra("vertices that are not finite"))
    elif any(extra.by_row for extra in extras):
        nothing = np.arange(0)
        layout = Layout(len(rows), _checksum(rows.points), nothing, rows[nothing])
    mesh = with_baked_colours(mesh)
    points, fields = sample(mesh)
    rows = replace(rows, points=points, fields=fields, extras=extras, layout=layout)
    return replace(rows, mesh=mesh, from_mesh=True, dropped=dropped)


def _with_gaps(cloud: Cloud, places: Indices, gaps: Cloud) -> Cloud:
    before = places - np.arange(len(places))

    def joined(values: NDArray[Any], own: NDArray[Any] | None, fill: int = 0) -> NDArray[Any]:
        if own is None or not np.can_cast(own.dtype, values.dtype, "same_kind"):
            own = padded(values[:0], len(gaps), fill)
        order = np.insert(np.arange(len(values)), before, len(values) + np.arange(len(own)))
        return np.concatenate([values, own])[order]

    fields = {
        name: joined(values, gaps.fields.get(name), UNLABELLED * (name == "part"))
        for name, values in cloud.fields.items()
    }
    typed = {name: joined(values, gaps.typed.get(name)) for name, values in cloud.typed.items()}
    return replace(cloud, points=joined(cloud.points, gaps.points), fields=fields, typed=typed)


def _checksum(points: Points) -> int:
    return zlib.crc32(np.ascontiguousarray(points, np.float64).data)
