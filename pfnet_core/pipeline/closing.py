"""Closing a mesh that came in: its holes are stitched, and a vessel is lined."""

import numpy as np

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Mask
from pfnet_core.pipeline.repair import Subject
from pfnet_core.scans.filling import sample_rows
from pfnet_core.surfaces.floors import Floor
from pfnet_core.surfaces.lining import lined
from pfnet_core.surfaces.stitching import Border, faces_around, find_borders, stitched, welded
from pfnet_core.surfaces.surfels import tree_of

_MAX_GUIDES = 20_000


def closing_faces(
    vertices: Points,
    triangles: Indices,
    own: Mask,
    guides: Points,
    subjects: list[Subject],
    floor: Floor | None,
) -> tuple[Points, Indices]:
    """All the vertices, the new ones last, and the new triangles, which pass through `guides`.

    Only the borders among the vertices that are the `subjects`' `own` are closed.
    """
    triangles = welded(vertices, triangles)
    borders = [each for each in find_borders(vertices, triangles) if own[each.loop].mean() > 0.5]
    if not borders:
        return vertices, triangles[:0]
    guides = guides[sample_rows(len(guides), _MAX_GUIDES)]
    owners = np.repeat(np.arange(len(borders)), [len(border.loop) for border in borders])
    owners = owners[tree_of(np.concatenate([b.rim.points for b in borders])).query(guides)[1]]
    outcomes = _outcomes(borders, subjects)
    added, patches, count = [vertices], [triangles[:0]], 0
    for index, around in enumerate(faces_around(triangles, borders)):
        if outcomes[index] not in ("skipped", "lined"):
            inner, patch = stitched(vertices, around, borders[index], guides[owners == index])
            added.append(inner)
            patches.append(np.where(patch < len(vertices), patch, patch + count))
            count += len(inner)
    points, patch = np.concatenate(added), np.concatenate(patches)
    if mouths := [b for b, outcome in zip(borders, outcomes, strict=True) if outcome == "lined"]:
        inner, lining = lined(points, np.concatenate([triangles, patch]), mouths)
        points, patch = np.concatenate([points, inner]), np.concatenate([patch, lining])
    if floor:
        points[len(vertices) :] = floor.lifted(points[len(vertices) :])
    return points, patch


def _outcomes(borders: list[Border], subjects: list[Subject]) -> list[str]:
    """What was decided for each. Cropping can have made borders that were never listed."""
    listed = [(*hole.rim.centre, hole.rim.radius) for each in subjects for hole in each.holes]
    if not listed:
        return ["stitched"] * len(borders)
    outcomes = [outcome for each in subjects for outcome in each.outcomes]
    gaps, nearest = tree_of(np.array(listed)).query(
        [(*b.rim.centre, b.rim.radius) for b in borders]
    )
    return [
        outcomes[index] if gap < border.rim.radius else "stitched"
        for border, gap, index in zip(borders, gaps, nearest, strict=True)
    ]
