"""From triangles to points."""

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.geometry.points import Indices, Points


def scatter(triangles: Points, count: int, rng: np.random.Generator) -> tuple[Points, Indices]:
    """Random points on `triangles` (T, 3, 3), uniform by area, and the one that each lies on."""
    faces, weights = scatter_weights(triangles, count, rng)
    return np.einsum("nc,ncd->nd", weights, triangles[faces]), faces


def scatter_weights(
    triangles: Points, count: int, rng: np.random.Generator
) -> tuple[Indices, Points]:
    """`scatter`'s points, as triangles and (count, 3) barycentric weights."""
    edges = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    if not areas.sum() > 0:
        raise PFNetError("its faces have no area")
    faces = rng.choice(len(triangles), count, p=areas / areas.sum())
    return faces, np.diff(np.sort(rng.random((count, 2))), prepend=0, append=1)
