"""An inner wall for a vessel of one skin, which closes its mesh and keeps its mouth open."""

from collections.abc import Sequence

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import unit
from pfnet_core.surfaces.stitching import Border, find_borders, vertex_normals
from pfnet_core.surfaces.surfels import components

_WALL, _MAX_WALL = 0.01, 0.2
"""In the vessel's length, and in its narrowest mouth's radius."""
_SMOOTHING_ROUNDS = 20


def lined(vertices: Points, triangles: Indices, mouths: Sequence[Border]) -> tuple[Points, Indices]:
    """As `stitched`, for a second skin behind the faces of each piece that has one of `mouths`.

    A lip joins the two skins along every border of those pieces.
    """
    pieces = components(np.concatenate([triangles[:, :2], triangles[:, 1:]]), len(vertices))
    skin = triangles[np.isin(pieces[triangles[:, 0]], [pieces[each.loop[0]] for each in mouths])]
    used, local = np.unique(skin, return_inverse=True)
    outer, local = vertices[used], local.reshape(-1, 3)
    wall = min(_WALL * np.ptp(outer, axis=0).max(), *(_MAX_WALL * m.rim.radius for m in mouths))
    faces = [len(vertices) + local[:, ::-1]]
    for border in find_borders(outer, local):
        here, behind = used[border.loop], len(vertices) + border.loop
        faces.append(np.column_stack([here, np.roll(here, -1), np.roll(behind, -1)]))
        faces.append(np.column_stack([here, np.roll(behind, -1), behind]))
    return outer - wall * _even_normals(outer, local, wall), np.concatenate(faces)


def _even_normals(vertices: Points, triangles: Indices, reach: float) -> Points:
    """Averaged over about `reach`, since noise and sharp edges would fold the inner wall."""
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    lengths = np.linalg.norm(vertices[starts] - vertices[ends], axis=1)
    near = scipy.sparse.csr_array(
        (np.exp(-((lengths / reach) ** 2)), (starts, ends)), (len(vertices),) * 2
    )
    normals = vertex_normals(vertices, triangles)
    for _ in range(_SMOOTHING_ROUNDS):
        normals = unit(normals + near @ normals)
    return normals
