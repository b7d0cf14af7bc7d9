"""Putting a scan's flat faces square with the axes."""

import numpy as np
import scipy

from pfnet_core.geometry import Points

_QUARTER_TURN = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])
QUARTER_TURNS = np.stack([np.linalg.matrix_power(_QUARTER_TURN, count) for count in range(4)])
"""About Y."""

_NEIGHBOURS, _STARTS, _MIN_SQUARE_SHARE = 16, 7, 0.45


def snapped(cloud: Points, rotation: Points) -> Points:
    """`rotation`, corrected to put flat faces square with the axes, if `cloud` has enough of them.

    The network tells which way is up, but only to within several degrees.
    """
    neighbours = min(_NEIGHBOURS, len(cloud))
    patches = cloud[scipy.spatial.KDTree(cloud).query(cloud, range(1, neighbours + 1))[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(patches.mT @ patches)
    normals, flatness = axes[..., 0], (1 - spreads[:, 0] / (spreads[:, 1] + 1e-12)) ** 4
    turns = scipy.spatial.transform.Rotation.random(_STARTS, np.random.default_rng(0)).as_matrix()
    frames = np.concatenate([rotation[None], turns @ rotation])
    for squarings in np.repeat([2, 3, 4], 5):
        # Each axis moves towards the normals near it, and the three are made square again.
        cosines = frames @ normals.T
        left, _, right = np.linalg.svd((cosines * _power(cosines, squarings) * flatness) @ normals)
        frames = left @ right
    shares = _power(frames @ normals.T, 4).sum(axis=1) @ flatness / (flatness.sum() + 1e-9)
    best = 0 if shares[0] > 0.98 * shares.max() else shares.argmax()
    if shares[best] < _MIN_SQUARE_SHARE:
        return rotation
    ways_up = scipy.spatial.transform.Rotation.create_group("O").as_matrix() @ frames[best]
    ways_up *= np.sign(np.linalg.det(frames[best]))
    return ways_up[np.einsum("kij,ij->k", ways_up, rotation * [[1], [2], [1]]).argmax()]


def _power(values: Points, squarings: int) -> Points:
    for _ in range(squarings):
        values = values * values
    return values
