"""Which side of a surface is outside."""

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Values, dot, means_by, tangents
from pfnet_core.surfaces.planes import hull_depths
from pfnet_core.surfaces.surfels import Surfels, cells_of, components

_DIRECTIONS = 24
"""Each is also looked along from the other end."""
_PIXEL, _DEPTH_TOLERANCE = 1.6, 3.0
"""In spacings."""
_MAX_PIXELS = 400
_FOOT_HEIGHT = 0.15
"""Of an object's height: a sensor above it misses what curves under it lower down."""
_SMOOTHING_ROUNDS, _VOTERS = 6, 10


def outward_normals(surfels: Surfels, floor_up: Points | None = None) -> tuple[Points, Values]:
    """Normals towards the side that more of the sky sees, and how much more, from 0 to 1.

    The second is 1 on a solid, and 0 on a sheet that is open to both sides. Unlike a walk along
    the surface, this cannot carry one mistake across a thin part or a gap.
    """
    front, back = _exposure(surfels, floor_up)
    votes, seen = front - back, front + back
    voters = surfels.neighbours[:, :_VOTERS]
    agreement = dot(surfels.normals[voters], surfels.normals[:, None]) ** 3
    total = np.abs(agreement).sum(axis=1)
    for _ in range(_SMOOTHING_ROUNDS):
        votes = (agreement * votes[voters]).sum(axis=1) / total
        seen = (np.abs(agreement) * seen[voters]).sum(axis=1) / total
    signs = np.where(votes < 0, -1, 1)
    return surfels.normals * signs[:, None], np.abs(votes) / (seen + 1e-9)


def consistent_normals(surfels: Surfels, chosen: Indices) -> Points:
    """The normals of a connected piece, all to one side (Hoppe et al., 1992)."""
    count, normals = len(chosen), surfels.normals[chosen]
    places = np.full(len(surfels), -1)
    places[chosen] = np.arange(count)
    others = places[surfels.neighbours[chosen]]
    starts, ends = np.nonzero(others >= 0)[0], others[others >= 0]
    costs = 2 - np.abs(dot(normals[starts], normals[ends]))
    graph = scipy.sparse.csr_matrix((costs, (starts, ends)), (count, count))
    starts, ends = scipy.sparse.csgraph.minimum_spanning_tree(graph).nonzero()
    # Each point has a node for either side, so that the tree falls into the piece's two sides.
    flips = count * (dot(normals[starts], normals[ends]) < 0)
    pairs = np.column_stack([starts, ends + flips])
    sides = components(np.concatenate([pairs, (pairs + count) % (2 * count)]), 2 * count)
    return normals * np.where(sides[:count] < sides[count:], 1, -1)[:, None]


def _exposure(surfels: Surfels, floor_up: Points | None) -> tuple[Values, Values]:
    """How much of the sky each surfel's front sees, and its back."""
    points = surfels.points - surfels.points.mean(axis=0)
    spacing = float(np.sqrt(np.quantile(surfels.areas, 0.75)))
    pixel = max(_PIXEL * spacing, float(np.ptp(points, axis=0).max()) / _MAX_PIXELS)
    front, back = np.zeros((2, len(points)))
    own, sole = slice(len(points)), slice(len(points), None)
    if floor_up is not None:
        points = np.concatenate([points, _sole(points, floor_up, pixel)])
    for direction in _hemisphere(_DIRECTIONS):
        image = points @ np.column_stack(tangents(direction))
        columns, rows = ((image - image.min(axis=0)) / pixel).astype(int).T
        for towards in (direction, -direction):
            nearness, facing = points @ towards, surfels.normals @ towards
            nearest = np.full((columns.max() + 1, rows.max() + 1), -np.inf)
            np.maximum.at(nearest, (columns, rows), nearness)
            # Closing stops the far side from showing through a pixel that no point fell in.
            nearest = scipy.ndimage.grey_closing(nearest, 3)
            seen = (nearness > nearest[columns, rows] - _DEPTH_TOLERANCE / _PIXEL * pixel)[own]
            if floor_up is not None and towards @ floor_up < 0:  # however low the object is
                shut = np.zeros(nearest.shape, bool)
                shut[columns[sole], rows[sole]] = True
                seen &= ~shut[columns[own], rows[own]]
            # At a grazing angle both sides of a surface pass the depth test.
            front += seen * (facing - 0.25).clip(min=0)
            back += seen * (-facing - 0.25).clip(min=0)
    return front, back


def _sole(points: Points, up: Points, pixel: float) -> Points:
    """The floor between an object's feet. It shuts a box, and lets light in under a table."""
    heights, level = points @ up, np.column_stack(tangents(up))
    feet = points[heights < heights.min() + _FOOT_HEIGHT * np.ptp(heights) + pixel]
    feet = means_by(cells_of(feet, pixel), feet) @ level  # a smooth rim has thousands of sides
    if len(feet) < 3:
        return points[:0]
    grid = np.mgrid[tuple(map(slice, feet.min(axis=0), feet.max(axis=0), [pixel / 1.5] * 2))]
    flat = grid.reshape(2, -1).T
    return flat[hull_depths(flat, feet) > 0] @ level.T + heights.min() * up


def _hemisphere(count: int) -> Points:
    heights = (np.arange(count) + 0.5) / count
    turns, radii = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(turns), heights, radii * np.sin(turns)])
