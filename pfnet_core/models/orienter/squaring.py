"""Putting a scan's flat faces square with the axes."""

import numpy as np
import scipy
from scipy.spatial.transform import Rotation

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values

_QUARTER_TURN = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])
QUARTER_TURNS = np.stack([np.linalg.matrix_power(_QUARTER_TURN, count) for count in range(4)])
"""About Y."""

_NEIGHBOURS, _STARTS = 16, 7
_MIN_FACE_SHARE = 0.15
"""Of the surface. Less is a rim or a curve, which tells an axis worse than the network does."""
_MAX_TILT = np.radians(10)
"""A single face that is farther from level is slanted, like a lectern's, more often than not."""
_MIN_RECTANGLE_FILL = 0.9


def snapped(cloud: Points, rotation: Points) -> Points:
    """`rotation`, corrected as far as `cloud`'s flat faces fix the axes.

    The network tells which way is up, but only to within several degrees.
    """
    if len(cloud) < _NEIGHBOURS:
        return rotation
    normals, weights = _normals(cloud)
    frame = _nearest_way_up(_squarest(normals, weights, rotation), rotation)
    faces = np.flatnonzero(_power(frame @ normals.T, 6) @ weights > _MIN_FACE_SHARE)
    if len(faces) != 1:
        return frame if len(faces) else rotation
    # One face, such as a table's top, leaves the turn about it open.
    tilt = Rotation.align_vectors(frame[faces], rotation[faces])[0]
    if tilt.magnitude() > _MAX_TILT:
        return rotation
    return _along_the_outline(cloud, tilt.apply(rotation), int(faces[0]))


def _normals(cloud: Points) -> tuple[Points, Values]:
    """With each one's share of the flat surface."""
    patches = cloud[scipy.spatial.KDTree(cloud).query(cloud, _NEIGHBOURS)[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(patches.mT @ patches)
    flatness = (1 - spreads[:, 0] / (spreads[:, 1] + 1e-12)) ** 4
    return axes[..., 0], flatness / (flatness.sum() + 1e-9)


def _squarest(normals: Points, weights: Values, start: Points) -> Points:
    """The three axes that the most `normals` lie along."""
    turns = Rotation.random(_STARTS, np.random.default_rng(0)).as_matrix()
    frames = np.concatenate([start[None], turns @ start])
    for squarings in np.repeat([2, 3, 4], 5):
        # Each axis moves towards the normals near it, and the three are made square again.
        cosines = frames @ normals.T
        left, _, right = np.linalg.svd((cosines * _power(cosines, squarings) * weights) @ normals)
        frames = left @ right
    shares = _power(frames @ normals.T, 4).sum(axis=1) @ weights
    return frames[0 if shares[0] > 0.98 * shares.max() else shares.argmax()]


def _nearest_way_up(frame: Points, rotation: Points) -> Points:
    """Of the 24 rotations with `frame`'s axes, the nearest to `rotation`, above all in "up"."""
    ways = Rotation.create_group("O").as_matrix() @ frame * np.sign(np.linalg.det(frame))
    return ways[np.einsum("kij,ij->k", ways, rotation * [[1], [2], [1]]).argmax()]


def _along_the_outline(cloud: Points, rotation: Points, axis: int) -> Points:
    """`rotation`, turned about `axis` to fit the outline if that is a rectangle."""
    across = np.delete(rotation, axis, axis=0)
    hull = scipy.spatial.ConvexHull(cloud @ across.T, qhull_options="QJ")
    corners, sides = hull.points[hull.vertices], hull.equations[:, :2]
    # The least rectangle around a polygon shares a side with it (Freeman and Shapira, 1975).
    areas = np.ptp(corners @ np.stack([sides, sides[:, ::-1] * (-1, 1)]).mT, axis=1).prod(axis=0)
    if hull.volume < _MIN_RECTANGLE_FILL * areas.min():
        return rotation
    x, y = sides[areas.argmin()]
    angle = (np.arctan2(y, x) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    return Rotation.from_rotvec(angle * np.cross(*across)).apply(rotation)


def _power(values: Points, squarings: int) -> Points:
    for _ in range(squarings):
        values = values * values
    return values
