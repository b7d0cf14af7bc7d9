"""Closed triangle meshes to model with. Each is a skin over a row of cross-sections."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pfnet_core.geometry import Points, Position

Solid = Points
"""(T, 3, 3): the corners of a closed surface's triangles. Adding a position moves it."""

Design = dict[str, list[Solid]]
"""The solids of each named part. They may overlap."""

Axis = Literal["x", "y", "z"]


def box(centre: Position, size: Position) -> Solid:
    corners = [[(x, -1, -1), (x, -1, 1), (x, 1, 1), (x, 1, -1)] for x in (-1, 1)]
    return _capped(np.array(corners) * size / 2 + centre)


def cushion(centre: Position, size: Position, squareness: float = 5) -> Solid:
    """A box with soft edges; a squareness of 2 makes it an ellipsoid."""
    x, girth = _oval(24, squareness)[:13].T
    stations = np.column_stack([x, -girth, girth, girth])
    return hull(stations, squareness) * size / 2 + centre


def hull(stations: ArrayLike, squareness: float = 2) -> Solid:
    """Ovals along X, one for each (x, bottom, top, half width)."""
    x, bottom, top, half_width = np.asarray(stations).T[..., None]
    across, up = _oval(24, squareness).T
    return _capped(_rings(x, bottom + (top - bottom) * (up + 1) / 2, half_width * across))


def wing(stations: ArrayLike, thickness: float = 0.1) -> Solid:
    """Aerofoils along Z, one for each (x, y, z of the leading edge, chord)."""
    x, y, z, chord = np.asarray(stations).T[..., None]
    forward, up = _oval(12).T
    teardrop = thickness / 2 * up * (1 + forward / 2)
    return _capped(_rings(x + chord * (forward - 1) / 2, y + chord * teardrop, z))


def lathe(profile: ArrayLike) -> Solid:
    """A line of (radius, y) spun about Y. It must be a loop, or start and end on the axis."""
    radius, y = np.asarray(profile).T[..., None]
    cos, sin = _oval(32).T
    return _skin(_rings(radius * cos, y, radius * sin))


def shell(profile: ArrayLike, wall: float) -> Solid:
    """A thin wall whose outside is a line of (radius, y) spun about Y."""
    outside = np.asarray(profile)
    inside = outside[::-1] - (wall, 0)
    return lathe(np.concatenate([outside, inside, outside[:1]]))


def tube(path: ArrayLike, radius: ArrayLike) -> Solid:
    """A round bar along a path, with one radius or one for each point."""
    centres = np.asarray(path, dtype=np.float64)
    tangents = _unit(np.gradient(centres, axis=0))
    side, sides = np.eye(3)[np.abs(tangents[0]).argmin()], np.empty_like(tangents)
    for index, tangent in enumerate(tangents):  # carried along, so that the bar does not twist
        side = sides[index] = _unit(side - (side @ tangent) * tangent)
    circles = _oval(16) @ np.stack([sides, np.cross(tangents, sides)], axis=1)
    return _capped(centres[:, None] + np.reshape(radius, (-1, 1, 1)) * circles)


def smooth(rows: ArrayLike) -> Points:
    """A path, profile or row of stations with its corners cut (Chaikin) and its ends kept."""
    line = np.asarray(rows, dtype=np.float64)
    for _ in range(2):
        cuts = np.stack([3 * line[:-1] + line[1:], line[:-1] + 3 * line[1:]], axis=1) / 4
        line = np.concatenate([line[:1], *cuts, line[-1:]])
    return line


def turned(solid: Solid, axis: Axis, degrees: float) -> Solid:
    """Rotated about an axis through the origin, by the right-hand rule."""
    cross = np.cross(np.eye(3)["xyz".index(axis)], np.eye(3))
    angle = np.radians(degrees)
    return solid @ (np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def radial(solid: Solid, axis: Axis, count: int) -> list[Solid]:
    """Copies at equal angles about an axis."""
    return [turned(solid, axis, 360 * step / count) for step in range(count)]


def paired(*solids: Solid) -> list[Solid]:
    """Each solid and its mirror image across Z."""
    return [solid * (1, 1, side) for solid in solids for side in (1, -1)]


def _oval(count: int, squareness: float = 2) -> Points:
    """(count, 2) around the unit superellipse: a circle at 2, nearly a square at 10."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return circle / np.linalg.norm(circle, squareness, axis=1, keepdims=True)


def _rings(x: Points, y: Points, z: Points) -> Points:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _skin(rings: Points) -> Solid:
    """Two triangles for each cell of `rings` (sections, points around, 3)."""
    beside = np.roll(rings, -1, axis=1)
    halves = [(rings[:-1], beside[:-1], beside[1:]), (rings[:-1], beside[1:], rings[1:])]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in halves])


def _capped(rings: Points) -> Solid:
    """The skin, closed at each end by a ring shrunk to a point."""
    first, last = (np.full(ring.shape, ring.mean(axis=0)) for ring in rings[[0, -1]])
    return _skin(np.stack([first, *rings, last]))


def _unit(vectors: Points) -> Points:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
