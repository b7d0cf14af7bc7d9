"""Telling an object from a line, a plane, scattered pieces or a room, which get no invention."""

from collections.abc import Iterator

import numpy as np
import scipy

from pfnet_core.errors import NotAnObjectError
from pfnet_core.geometry import Frame, Indices, Points
from pfnet_core.geometry.vectors import principal_axes
from pfnet_core.surfaces.planes import heights_over, hull_depths, large_planes
from pfnet_core.surfaces.surfels import Surfels

_CELL = 0.02
"""Points are thinned to one a cell, so that shares are of area. The scan's radius is 1."""
_MAX_POINTS, _NEIGHBOURS = 3000, 20
_ON_PLANE, _OFF_PLANE = 0.015, 0.04
_MIN_PLANE_SHARE, _MIN_COVER = 0.06, 0.65
_MAX_TOOL_AREA = 0.8
"""Of a plane's convex hull. A larger one with gaps is a floor in its things' shadows."""
_ROOM_HEIGHTS = 2.0, 4.5
"""In metres, or thousands of millimetres. Only its size tells a bare room from a box."""
_CROP = "Crop it to one object, or mark the hole to fill."
_REFUSAL = "This is no single object, so nothing was added: "
_ROOM = f"it looks like a room. {_CROP}"


def check_single_object(points: Points, *, allow_floor: bool = False) -> None:
    """Raise `NotAnObjectError`, with what `points` look like, unless they may be an object.

    They have no strays.
    """
    frame = Frame.of_complete(points)
    if reason := _what_else(_thinned(frame.normalise(points)), frame.radius, allow_floor):
        raise NotAnObjectError(f"{_REFUSAL}{reason}")


def check_no_room(points: Points) -> None:
    """The same for a capture with a floor: walls hide too much of what stands between them."""
    frame = Frame.of_complete(points)
    even = _thinned(frame.normalise(points))
    if _is_room(even, Surfels.of(even).normals, frame.radius):
        raise NotAnObjectError(f"{_REFUSAL}{_ROOM}")


def _what_else(points: Points, radius: float, allow_floor: bool) -> str | None:
    thickness, width, length = principal_axes(points)[0]
    if len(points) <= _NEIGHBOURS:
        return "the points lie in a few spots."
    if width < 0.015 * length:
        return "the points lie on a line."
    tree = scipy.spatial.KDTree(points)
    local, axes = principal_axes(points[tree.query(points, _NEIGHBOURS)[1]])
    roughness, spacing = np.median(local[:, 0]), np.median(tree.query(points, [2])[0])
    if thickness < 0.015 * width or thickness < min(0.1 * width, 1.8 * roughness):
        return "the points lie in a plane, which does not show what is behind it."
    if (
        thickness > 0.2 * length
        and np.median(local[:, 0] / local[:, 2].clip(min=1e-9)) > 0.55
        and _fills_a_volume(points, tree)
    ):
        return "the points fill a volume, and show no surface."
    if _lie_apart(points, max(0.3, 3 * spacing)):
        return f"it has several pieces, far apart. {_CROP}"
    plane = next(_bounding_planes(points, axes[..., 0]), None)
    if plane is not None and not allow_floor and _stands_on(points, plane):
        return f"it looks like things on a floor or a table, but none stands clear. {_CROP}"
    return _ROOM if _is_room(points, axes[..., 0], radius) else None


def _thinned(points: Points) -> Points:
    cells = np.floor(points / _CELL).astype(int) @ (1, 2**10, 2**20)
    kept = np.unique(cells, return_index=True)[1]
    return points[np.random.default_rng(0).permutation(kept)[:_MAX_POINTS]]


def _bounding_planes(points: Points, normals: Points) -> Iterator[Points]:
    """The large planes with all else on one side, largest first: (4,), facing that side."""
    for plane in large_planes(points, normals, _ON_PLANE, _MIN_PLANE_SHARE):
        if (heights_over(plane, points) < -_OFF_PLANE).mean() < 0.01:
            yield plane


def _stands_on(points: Points, plane: Points) -> bool:
    """Things stand well inside a floor, and hide it or are small. A table's legs do neither."""
    heights = heights_over(plane, points)
    floor, above = np.abs(heights) < _ON_PLANE, heights > _OFF_PLANE
    if floor.mean() < 0.4 or above.mean() < 0.015:
        return False
    flat = points @ scipy.linalg.null_space(plane[None, :3])
    margins, tree = hull_depths(flat[above], flat[floor]), scipy.spatial.KDTree(flat[floor])
    spacing = np.median(tree.query(flat[floor], [5])[0])
    hull = scipy.spatial.ConvexHull(flat[floor], qhull_options="QJ").volume
    if hull < _MAX_TOOL_AREA and np.pi * spacing**2 / 4 * floor.sum() < _MIN_COVER * hull:
        return False  # such as the side of a hammer
    hidden, inside = np.mean(tree.query(flat[above])[0] > spacing), np.mean(margins > 0.1)
    return bool(inside > 0.6 and (hidden > 0.25 or np.quantile(margins, 0.05) > 0.35))


def _square(planes: list[Points]) -> list[Points]:
    """Those that are parallel or at right angles to all the larger ones."""
    walls: list[Points] = []
    for plane in planes:
        if all(not 0.15 < abs(plane[:3] @ wall[:3]) < 0.98 for wall in walls):
            walls.append(plane)
    return walls


def _is_room(points: Points, normals: Points, radius: float) -> bool:
    """Walls as large as a room's, or walls around small things, which no view of a box shows."""
    if not (walls := _square(list(_bounding_planes(points, normals)))):
        return False
    heights = np.array([heights_over(wall, points) for wall in walls])
    spans, clearance = radius * heights.max(axis=1), heights.min(axis=0)
    on_walls, things = np.mean(clearance < _ON_PLANE), points[clearance > _OFF_PLANE]
    low, high = _ROOM_HEIGHTS
    if len(walls) < 2 or on_walls < 0.5 or spans.min() < low:
        return False
    room_high = spans.min() < high or 1000 * low < spans.min() < 1000 * high
    if room_high and len(walls) > 2 and on_walls > 0.9:
        return True
    if on_walls < 0.6 or len(things) < _NEIGHBOURS:
        return False
    pieces, depths = _pieces(things, 0.1), hull_depths(things, points)
    furniture = 0
    for label in np.flatnonzero(np.bincount(pieces) > 0.005 * len(points)):
        piece = pieces == label
        thickness, width, length = principal_axes(things[piece])[0]
        bulky = thickness > 0.015 or width > 0.03  # unlike a leg or a flying pixel
        furniture += bool(bulky and length < 0.2 and np.median(depths[piece]) > 0.06)
    return furniture >= (1 if len(walls) > 2 and on_walls > 0.8 else 2)


def _fills_a_volume(points: Points, tree: "scipy.spatial.KDTree") -> bool:
    """Whether the middle of any two points is as near to a point as they are to each other."""
    middles = (points[:500] + points[::-1][:500]) / 2
    gaps, spacings = tree.query(middles)[0], tree.query(points[:500], [2])[0]
    return bool(np.quantile(gaps, 0.9) < 1.8 * np.median(spacings))


def _lie_apart(points: Points, gap: float) -> bool:
    """Whether no piece is large beside the whole. One view often has pieces, but near together."""
    pieces = _pieces(points, gap)
    sizes = np.bincount(pieces)
    largest = points[pieces == sizes.argmax()]
    radius = np.linalg.norm(largest - largest.mean(axis=0), axis=1).max()
    return bool(sizes.max() < 0.75 * len(points) and radius < 0.4)


def _pieces(points: Points, gap: float) -> Indices:
    """A label for each point, shared by those that steps shorter than `gap` connect."""
    tree = scipy.cluster.hierarchy.linkage(points[:800], "single")
    labels = scipy.cluster.hierarchy.fcluster(tree, gap, "distance")
    return labels[scipy.spatial.KDTree(points[:800]).query(points)[1]]
