"""Which pieces above a floor are one object, of which the sensor missed what joins them.

Points are in the floor's axes, with their height last.
"""

import numpy as np

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Mask
from pfnet_core.surfaces.planes import hull_depths
from pfnet_core.surfaces.surfels import clusters, components, tree_of

MIN_OBJECT_POINTS = 64
_MIN_PIECE_POINTS = 12
"""Fewer are a depth camera's flying pixels."""
_NEAR, _SPLAY = 0.2, 0.15
"""In the object's size: how far off a loose piece may float, and a leg stand out."""
_GRAZED = 5.1
"""In spacings. Surface that the rays graze falls apart into lines."""
_MAX_LEG_WIDTH, _LIKE_A_LEG = 0.3, 2.5
"""In the object's width, and in that of one of its own legs."""
_STEADY = 0.1
"""In its width: an object whose middle is so far within its feet lacks no leg."""


def largest_first(groups: Indices, weights: Indices) -> list[int]:
    """Those that have enough points for an object. Each marker stands for `weights` of them."""
    sizes = np.bincount(groups, weights)
    return np.argsort(-sizes)[: np.count_nonzero(sizes >= MIN_OBJECT_POINTS)].tolist()


def stacked(pieces: Indices, points: Points, weights: Indices, gap: float) -> Indices:
    """A label for each of `points`, shared by the `pieces` that lie above one another."""
    sizes, flat = np.bincount(pieces, weights), points[:, :2]
    pairs = [np.zeros((0, 2), int)]
    for piece in largest_first(pieces, weights):
        own = flat[pieces == piece]
        if len(own) > 3:
            over = np.bincount(pieces, hull_depths(flat, own) > -gap) / np.bincount(pieces)
            joined = np.flatnonzero((over > 0.5) & (sizes <= sizes[piece]))
            pairs.append(np.column_stack([joined, np.full(len(joined), piece)]))
    return components(np.concatenate(pairs), len(sizes))[pieces]


def with_stray_parts(
    groups: Indices,
    standing: list[int],
    inside: Mask,
    points: Points,
    weights: Indices,
    gap: float,
    spacing: float,
) -> Indices:
    """`groups`, where each that is `standing` has taken in its far legs and what floats beside it.

    `standing` is largest first, and `inside` says which groups are within the floor's outline.
    """
    sizes, joined = np.bincount(groups, weights), groups.copy()
    bodies = [tree_of(points[groups == each]) for each in standing]
    for piece in np.argsort(sizes):
        larger = bodies[: np.count_nonzero(sizes[standing] > sizes[piece])]
        if not (larger and inside[piece] and sizes[piece] >= _MIN_PIECE_POINTS):
            continue
        own = points[groups == piece]
        gaps = [body.query(own)[0].min() for body in larger]
        body = larger[nearest := int(np.argmin(gaps))].data
        floats = piece not in standing and own[:, 2].max() > gap
        reach = max(_GRAZED * spacing, floats * _NEAR * _size(body))
        if gaps[nearest] < reach or _is_leg_of(own, body, gap):
            joined[joined == piece] = standing[nearest]
    return joined


def _is_leg_of(piece: Points, body: Points, gap: float) -> bool:
    """Whether it is upright, small beside `body`, and as wide as one of its own legs."""
    width, top = _width(piece) + gap, piece[:, 2].max()
    if width > _MAX_LEG_WIDTH * (_width(body) + gap) + gap or not width < top < body[:, 2].max():
        return False
    outside = -hull_depths(piece[:, :2], body[:, :2]).max()
    if outside > _SPLAY * _size(body) or not len(low := body[body[:, 2] < top / 2]):
        return False
    middle = (body.min(axis=0) + body.max(axis=0))[None, :2] / 2
    if len(low) > 3 and hull_depths(middle, low[:, :2])[0] > _STEADY * _width(body):
        return False
    legs = clusters(low, gap)
    widths = np.array([_width(low[legs == each]) + gap for each in np.unique(legs)])
    return bool((np.abs(np.log(widths / width)) < np.log(_LIKE_A_LEG)).any())


def _size(points: Points) -> float:
    return max(_width(points), float(points[:, 2].max()))


def _width(points: Points) -> float:
    return 2 * float(np.linalg.norm(points[:, :2] - points[:, :2].mean(axis=0), axis=1).max())
