"""Finding the specks around a scan: flying pixels, floaters, and crumbs of a cropped floor.

Farthest-point sampling picks them first, so a handful would outweigh thousands on the surface.
"""

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.outliers import outliers
from pfnet_core.geometry.vectors import Mask

_CELL, _MIN_STEP, _MAX_APART = 0.03, 0.09, 1.0
"""In the radius that holds nine points of ten."""
_NEIGHBOURS, _STEP = 8, 2.0
"""A step between the points of one piece, in the usual distance to so many neighbours."""
_MIN_BODY, _MAX_STRAYS = 0.01, 0.1
"""Shares of the points. A larger piece is always the object's, and more specks are its style."""
_PROBES = 2000


def strays(points: Points) -> Mask:
    """(N,): true for the `outliers`, and for small pieces that lie apart from the rest."""
    found = outliers(points)
    found[~found] = _specks(points[~found] if found.any() else points)
    return found


def without_strays(points: Points) -> Points:
    found = strays(points)
    return points[~found] if found.any() else points


def _specks(points: Points) -> Mask:
    probes = points[:: len(points) // _PROBES + 1]
    centre = np.median(probes, axis=0)
    radius = np.quantile(np.linalg.norm(probes - centre, axis=1), 0.9)
    if not radius:
        return np.zeros(len(points), bool)
    scaled = (points - centre) / radius
    keys = np.floor(scaled / _CELL) @ (1, np.pi, np.e)
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    spots = np.column_stack([np.bincount(cells, axis) / counts for axis in scaled.T])
    lone = _lone(spots, counts)[cells]
    return lone & (lone.mean() <= _MAX_STRAYS)


def _lone(spots: Points, counts: Indices) -> Mask:
    """Of cells, with `counts` points each. What is usual goes by points, as specks fill cells."""
    tree = scipy.spatial.KDTree(spots, balanced_tree=False)
    gaps, nearest = tree.query(spots, range(2, _NEIGHBOURS + 2))
    reach = np.quantile(gaps[:, -1], 0.5, weights=counts, method="inverted_cdf")
    step = max(_STEP * reach, _MIN_STEP)
    starts, ranks = np.nonzero(gaps < step)
    links = np.ones(len(starts), bool), (starts, nearest[starts, ranks])
    graph = scipy.sparse.coo_array(links, (len(spots), len(spots)))
    pieces = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    sizes = np.bincount(pieces, counts)[pieces]
    # A few points together may be a handle on a face that the sensor only grazed.
    allowed = np.minimum(step * sizes, _MAX_APART)
    lone = sizes < _MIN_BODY * counts.sum()
    joined = ~lone
    while lone.any() and joined.any():  # a thin part can be a chain of small pieces
        near = scipy.spatial.KDTree(spots[joined]).query(spots[lone])[0] < allowed[lone]
        joined = np.isin(pieces, pieces[lone][near])
        lone &= ~joined
    return lone
