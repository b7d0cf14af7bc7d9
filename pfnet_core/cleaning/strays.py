"""Finding the specks around a scan: flying pixels, floaters, and crumbs of a cropped floor.

Farthest-point sampling picks them first, so a handful would outweigh thousands on the surface.
"""

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.outliers import outliers
from pfnet_core.geometry.vectors import Mask, Values

_CELL, _MIN_STEP, _MAX_APART = 0.03, 0.09, 1.0
"""In the radius that holds nine points of ten."""
_NEIGHBOURS, _STEP, _THIN = 9, 2.0, 3.0
"""In the usual distance to so many neighbours: a step within a piece, and where it gets thin."""
_MIN_AROUND, _MIN_PART = 5, 16
"""Points: near a cell that is not thin, and in a piece that is no chance cluster of a veil."""
_APART = 10
"""How far a piece may lie, in its own spread."""
_MIN_BODY, _MAX_STRAYS = 0.01, 0.1
"""Shares of the points. A larger piece is the object's, and more specks are a sparse surface."""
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
    """Of cells, with `counts` points each."""
    pieces, steps = _pieces(spots, counts)
    cells = np.bincount(pieces)
    means = np.column_stack([np.bincount(pieces, axis) / cells for axis in spots.T])
    spreads = np.sqrt(np.bincount(pieces, np.square(spots - means[pieces]).sum(axis=1)) / cells)
    # A longer piece may be a handle on a face that the sensor only grazed.
    sizes = np.bincount(pieces, counts)[pieces]
    is_part, lone = sizes >= _MIN_PART, sizes < _MIN_BODY * counts.sum()
    allowed = steps + is_part * np.minimum(_APART * spreads, _MAX_APART)[pieces]
    joined = ~lone
    while lone.any() and joined.any():  # a slender part can be a chain of small pieces
        near = scipy.spatial.KDTree(spots[joined]).query(spots[lone])[0] < allowed[lone]
        joined = np.isin(pieces, pieces[lone][near])
        lone &= ~joined
        joined &= is_part
    return lone


def _pieces(spots: Points, counts: Indices) -> tuple[Indices, Values]:
    """Each cell's piece, and how far it reaches. Where points lie thinly, each cell is alone."""
    tree = scipy.spatial.KDTree(spots, balanced_tree=False)
    gaps, nearest = tree.query(spots, range(1, min(_NEIGHBOURS, len(spots)) + 1))
    around = counts[nearest]
    reaches = gaps[:, -1], gaps[:, -1] * np.sqrt(_NEIGHBOURS / around.sum(axis=1))
    # By points, since specks may fill more cells than the surface does.
    of_cells, of_points = np.quantile(reaches, 0.5, axis=1, weights=counts, method="inverted_cdf")
    step, near = max(_STEP * of_cells, _MIN_STEP), max(_THIN * of_points, 1.5 * _CELL)
    is_thin = (around * (gaps < near)).sum(axis=1) < _MIN_AROUND
    starts, ranks = np.nonzero((gaps < step) & ~is_thin[:, None] & ~is_thin[nearest])
    links = np.ones(len(starts), bool), (starts, nearest[starts, ranks])
    graph = scipy.sparse.coo_array(links, (len(spots), len(spots)))
    pieces = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    return pieces, np.where(is_thin, min(near, step), step)
