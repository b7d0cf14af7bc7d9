"""Telling one object from a line, a plane, a scene or a room, which must get no invention."""

from collections.abc import Iterator

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.errors import NotAnObjectError
from pfnet_core.geometry import Frame, Indices, Points
from pfnet_core.geometry.outliers import outliers

_CELL = 0.02
"""Points are thinned to one a cell, so that shares are of area. Lengths are in the scan's radius."""
_MAX_POINTS, _NEIGHBOURS = 3000, 20
_ON_PLANE, _OFF_PLANE = 0.015, 0.04
_PLANE_TRIES = 96
_CROP = "Crop it to one object, or mark the hole to fill."


def check_single_object(points: Points) -> None:
    """Raise `NotAnObjectError`, which says what `points` look like, unless they may be an object."""
    points = points[~outliers(points)]
    points = Frame.of_complete(points).normalise(points)
    if reason := _what_else(_thinned(points)):
        raise NotAnObjectError(f"This is no single object, so nothing was added: {reason}")


def _what_else(points: Points) -> str | None:
    thickness, width, length = _deviations(points[None])[0][0]
    if len(points) <= _NEIGHBOURS:
        return "the points lie in a few spots."
    if width < 0.015 * length:
        return "the points lie on a line."
    tree = scipy.spatial.KDTree(points)
    local, normals = _deviations(points[tree.query(points, _NEIGHBOURS)[1]])
    roughness = np.median(local[:, 0])
    if thickness < 0.02 * width or thickness < min(0.1 * width, 1.8 * roughness):
        return "the points lie in a plane, which does not show what is behind it."
    if np.median(local[:, 0] / local[:, 2]) > 0.55 and thickness > 2.5 * roughness:
        return "the points fill a volume, and show no surface."
    planes = list(_bounding_planes(points, normals))
    if planes and _stands_on(points, planes[0]):
        return f"it looks like things on a floor or a table. {_CROP}"
    if len(planes) > 2 and _is_furnished(points, planes):
        return f"it looks like a room. {_CROP}"
    if _lie_apart(points):
        return f"it has several pieces, far apart. {_CROP}"
    return None


def _thinned(points: Points) -> Points:
    cells = np.floor(points / _CELL).astype(int) @ (1, 2**10, 2**20)
    kept = np.unique(cells, return_index=True)[1]
    return points[np.random.default_rng(0).permutation(kept)[:_MAX_POINTS]]


def _deviations(patches: Points) -> tuple[NDArray[np.floating], Points]:
    """For each of `patches` (n, k, 3): its three standard deviations, rising, and its normal."""
    around = patches - patches.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(around.mT @ around / patches.shape[1])
    return np.sqrt(variances.clip(min=1e-18)), axes[..., 0]


def _bounding_planes(points: Points, normals: Points) -> Iterator[Points]:
    """The large planes with all else on one side, largest first: (4,), the normal pointing there."""
    free = np.ones(len(points), bool)
    while len(tries := np.flatnonzero(free)[:_PLANE_TRIES]) == _PLANE_TRIES:
        offsets = np.einsum("nx,nx->n", points[tries], normals[tries])
        near = np.abs(normals[tries] @ points.T - offsets[:, None]) < _ON_PLANE
        members = near[(near & free).sum(axis=1).argmax()]
        for _ in range(2):
            normal = _deviations(points[members][None])[1][0]
            plane = np.append(normal, -points[members].mean(axis=0) @ normal)
            members = np.abs(_heights(points, plane)) < _ON_PLANE
        if (members & free).mean() < 0.06:
            return
        free &= ~members
        plane *= np.copysign(1, _heights(points, plane).mean())
        if (_heights(points, plane) < -_OFF_PLANE).mean() < 0.01:
            yield plane


def _heights(points: Points, plane: Points) -> NDArray[np.floating]:
    return points @ plane[:3] + plane[3]


def _stands_on(points: Points, plane: Points) -> bool:
    """Things stand well inside a floor, and hide it or are small. A table's legs do neither."""
    heights = _heights(points, plane)
    floor, above = np.abs(heights) < _ON_PLANE, heights > _OFF_PLANE
    if floor.mean() < 0.4 or above.sum() < _NEIGHBOURS:
        return False
    flat = points @ scipy.linalg.null_space(plane[None, :3])
    outline = scipy.spatial.ConvexHull(flat[floor], qhull_options="QJ")
    margins = -(flat[above] @ outline.equations[:, :2].T + outline.equations[:, 2]).max(axis=1)
    gaps, _ = scipy.spatial.KDTree(flat[floor]).query(flat[above])
    spacing = np.sqrt(outline.volume / floor.sum())
    hidden, inside = np.mean(gaps > 1.2 * spacing), np.mean(margins > 0.1)
    return bool(inside > 0.7 and (hidden > 0.25 or np.quantile(margins, 0.05) > 0.35))


def _is_furnished(points: Points, walls: list[Points]) -> bool:
    """Walls around several separate things. No view of a box shows anything inside it."""
    clearance = np.min([_heights(points, wall) for wall in walls], axis=0)
    inside = points[clearance > _OFF_PLANE]
    if np.mean(clearance < _ON_PLANE) < 0.55 or len(inside) < _NEIGHBOURS:
        return False
    pieces = _pieces(inside, 0.08)
    large = np.flatnonzero(np.bincount(pieces) > 0.008 * len(points))
    reach = np.min([_heights(inside, wall) for wall in walls[1:]], axis=0)
    free_standing = [np.ptp(inside[pieces == each], axis=0).max() < 1 for each in large]
    return bool(sum(free_standing) >= 1 and np.quantile(reach, 0.7) > 0.1)


def _lie_apart(points: Points) -> bool:
    """Whether no piece is large beside the whole. One view often has pieces, but near together."""
    pieces = _pieces(points, 0.3)
    sizes = np.bincount(pieces)
    largest = points[pieces == sizes.argmax()]
    return bool(sizes.max() < 0.75 * len(points) and Frame.of_complete(largest).radius < 0.4)


def _pieces(points: Points, gap: float) -> Indices:
    """A label for each point, shared by those that steps shorter than `gap` connect."""
    tree = scipy.cluster.hierarchy.linkage(points[:800], "single")
    labels = scipy.cluster.hierarchy.fcluster(tree, gap, "distance")
    return labels[scipy.spatial.KDTree(points[:800]).query(points)[1]]
