"""A scan as the fits read it. All clouds are in the unit sphere."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Mask, Values, dot, principal_axes

SPACING = 0.022
"""Between the points of a primitive."""
BLUR = 0.1
"""How far the network's points stray from the surface that they stand for."""
_FACE_REACH, _ROUNDING, _MIN_GUESSED = 0.15, (0.01, 0.06), 24
_MIN_SHARE = 0.25
"""Of the guess between the walls. An opening gets a few strays too."""
_POINTS, _NEIGHBOURS, _DENSEST = 1024, 20, 6000


class Sample(NamedTuple):
    points: Points
    """Evenly spread, and each on its neighbours' plane."""
    middles: Points
    """Of those neighbours. At the scan's edge, it is there that the normal holds."""
    normals: Points
    """Of either sign."""
    flatness: Values
    """From 0, at an edge or on a thin part, to 1: how far to trust each normal."""

    @classmethod
    def of(cls, scan: Points, pool: Points) -> "Sample":
        """`pool` is some of `scan`, in farthest-point order."""
        scan, points = scan[:: len(scan) // _DENSEST + 1], pool[: min(len(scan), _POINTS)]
        patches = scan[scipy.spatial.KDTree(scan).query(points, min(len(scan), _NEIGHBOURS))[1]]
        deviations, axes = principal_axes(patches)
        middles, normals = patches.mean(axis=1), axes[..., 0]
        points = points + normals * dot(middles - points, normals)[:, None]
        flatness = (1 - (deviations[:, 0] / (deviations[:, 1] + 1e-12)) ** 2) ** 4
        return cls(points, middles, normals, flatness)


class Primitive(NamedTuple):
    points: Points
    """All over its surface, about `SPACING` apart."""
    misses: Values
    """How far each point of the `Sample` is from it."""
    replaces: Callable[[Points], Mask]
    """Which of some guessed points only blur it. The others may be a handle, or a dome."""


def blurs(points: Values, surface: Values) -> Mask:
    """Which of `points` are as near to `surface` as the network's guess at it would be."""
    return scipy.spatial.KDTree(surface).query(points, distance_upper_bound=BLUR)[0] < BLUR


def steps(low: float, high: float) -> Values:
    """From `low` to `high`, about `SPACING` apart."""
    return np.linspace(low, high, round((high - low) / SPACING) + 1)


def hidden_face(end: float, guessed: Values) -> float | None:
    """The height of a face that closes walls which reach up to `end`, if the guess has one.

    `guessed` are its heights between the walls. An edge is round, so the face lies a little beyond.
    """
    near = guessed[np.abs(guessed - end) < _FACE_REACH]
    if len(near) < max(_MIN_GUESSED, _MIN_SHARE * len(guessed)):
        return None
    return end + float(np.clip(np.median(near) - end, *_ROUNDING))
