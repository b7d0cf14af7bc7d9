"""Large planes in a cloud. A plane is a row (normal, offset), and heights are along its normal."""

from collections.abc import Iterator

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values, dot, principal_axes

_TRIES = 96


def large_planes(
    points: Points, normals: Points, tolerance: float, min_share: float
) -> Iterator[Points]:
    """Those that hold `min_share` of evenly spread `points`, largest first, facing the rest."""
    free = np.ones(len(points), bool)
    while len(left := np.flatnonzero(free)) >= _TRIES:
        tries = np.random.default_rng(0).choice(left, _TRIES, replace=False)
        offsets = dot(points[tries], normals[tries])
        near = np.abs(normals[tries] @ points.T - offsets[:, None]) < tolerance
        members = near[(near & free).sum(axis=1).argmax()]
        for _ in range(2):
            plane = plane_through(points[members])
            members = np.abs(heights_over(plane, points)) < tolerance
        if (members & free).mean() < min_share:
            return
        free &= ~members
        yield plane * np.copysign(1, heights_over(plane, points).mean())


def plane_through(points: Points) -> Points:
    normal = principal_axes(points)[1][:, 0]
    return np.append(normal, -points.mean(axis=0) @ normal)


def heights_over(plane: Points, points: Points) -> Values:
    return points @ plane[:3] + plane[3]


def hull_depths(points: Points, around: Points) -> Values:
    """How far each of `points` lies inside the convex hull of `around`."""
    faces = scipy.spatial.ConvexHull(around, qhull_options="QJ").equations
    return -(points @ faces[:, :-1].T + faces[:, -1]).max(axis=1)
