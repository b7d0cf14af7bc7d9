"""Finding the specks around a scan: flying pixels, floaters, and crumbs of a cropped floor.

Farthest-point sampling picks them first, so a handful would outweigh thousands on the surface.
"""

from typing import NamedTuple

import numpy as np
import scipy

from pfnet_core.cleaning.repeats import distinct, row_keys
from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.outliers import outliers
from pfnet_core.geometry.vectors import Mask, Values, means_by, principal_axes

_CELL, _MIN_STEP, _MAX_APART = 0.03, 0.09, 1.0
"""In the radius that holds nine points of ten."""
_NEIGHBOURS, _STEP, _NEAR = 9, 2.0, 3.0
"""In the usual distance to so many neighbours: a step within a piece, and what counts as near."""
_MIN_NEAR, _MIN_PART, _MIN_SURFACE = 5, 16, 100
"""Points: near a cell that is not thin, in more than a chance cluster, and in a sparse surface."""
_APART = 10
"""How far a part may lie, in its own spread."""
_MIN_BODY, _MAX_STRAYS = 0.01, 0.1
"""Shares of the points. A larger piece is the object's, and more specks are no exception."""
_FLAT = 0.3
"""A patch's thickness over its length. That of specks in a volume is about 0.45."""
_EDGE_ON, _CURVED, _BEHIND = 0.08, 0.15, 0.2
"""Of a veil: its normals' variance along the rays and across them, and how far back it lies."""
_PROBES = 2000


class _Pieces(NamedTuple):
    """For each occupied cell."""

    numbers: Indices
    is_thin: Mask
    """With so few points near that it is a piece by itself."""
    reach: Values


def strays(points: Points) -> Mask:
    """(N,): true for the `outliers`, and for small pieces that lie apart from the rest."""
    found = outliers(points)
    rest = points[~found] if found.any() else points
    if len(once := distinct(rest)) == len(rest):
        found[~found] = _specks(rest)
    else:  # a speck is no larger for being repeated
        keys = row_keys(rest - rest[0])
        found[~found] = np.isin(keys, keys[once[_specks(rest[once])]])
    return found


def without_strays(points: Points) -> Points:
    found = strays(points)
    return points[~found] if found.any() else points


def _specks(points: Points) -> Mask:
    probes, none = points[:: len(points) // _PROBES + 1], np.zeros(len(points), bool)
    centre = np.median(probes, axis=0)
    if not (radius := np.quantile(np.linalg.norm(probes - centre, axis=1), 0.9)):
        return none
    scaled = (points - centre) / radius
    keys = row_keys(np.floor(scaled / _CELL))
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    spots = means_by(cells, scaled)
    pieces = _pieces(spots, counts)
    lone = _lone(spots, counts, pieces)
    if counts[lone].sum() > _MAX_STRAYS * len(points) or _is_surface(spots[lone & pieces.is_thin]):
        return none
    return lone[cells]


def _pieces(spots: Points, counts: Indices) -> _Pieces:
    """Of cells with `counts` points each."""

    def usual(values: Values) -> float:
        """By points, since specks may fill more cells than the surface does."""
        return float(np.quantile(values, 0.5, weights=counts, method="inverted_cdf"))

    tree = scipy.spatial.KDTree(spots, balanced_tree=False)
    gaps, nearest = tree.query(spots, range(1, min(_NEIGHBOURS, len(spots)) + 1))
    to_cells, around = gaps[:, -1], counts[nearest]
    to_points = to_cells * np.sqrt(_NEIGHBOURS / around.sum(axis=1))
    step = max(_STEP * usual(to_cells), _MIN_STEP)
    near = max(_NEAR * usual(to_points), 1.5 * _CELL)
    is_thin = (around * (gaps < near)).sum(axis=1) < _MIN_NEAR
    starts, ranks = np.nonzero((gaps < step) & ~is_thin[:, None] & ~is_thin[nearest])
    links = np.ones(len(starts), bool), (starts, nearest[starts, ranks])
    graph = scipy.sparse.coo_array(links, (len(spots), len(spots)))
    numbers = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    return _Pieces(numbers, is_thin, np.where(is_thin, min(near, step), step))


def _lone(spots: Points, counts: Indices, pieces: _Pieces) -> Mask:
    """The cells of small pieces that reach no large one."""
    numbers = pieces.numbers
    sizes = np.bincount(numbers, counts)[numbers]
    is_part, lone = sizes >= _MIN_PART, sizes < _MIN_BODY * counts.sum()
    variances = means_by(numbers, (spots - means_by(numbers, spots)[numbers]) ** 2).sum(axis=1)
    # A longer piece may be a handle on a face that the sensor only grazed.
    reach = pieces.reach + is_part * np.minimum(_APART * np.sqrt(variances), _MAX_APART)[numbers]
    frontier = ~lone
    while lone.any() and frontier.any():  # a slender part can be a chain of small pieces
        near = scipy.spatial.KDTree(spots[frontier]).query(spots[lone])[0] < reach[lone]
        joined = np.isin(numbers, numbers[lone][near])
        lone, frontier = lone & ~joined, joined & is_part
    return lone


def _is_surface(thin: Points) -> bool:
    """Whether they are a floor, or a side that was scanned from afar.

    Flying pixels form a sheet too: a veil that runs from the outline along the sensor's rays.
    """
    if len(thin) < _MIN_SURFACE:
        return False
    nearest = scipy.spatial.KDTree(thin).query(thin[:: len(thin) // _PROBES + 1], _NEIGHBOURS)[1]
    deviations, axes = principal_axes(thin[nearest])
    if np.mean(flat := deviations[:, 0] < _FLAT * deviations[:, 2]) < 0.5:
        return False
    normals = axes[flat, :, 0]
    (along, across, _), directions = np.linalg.eigh(normals.T @ normals / len(normals))
    behind = abs(thin.mean(axis=0) @ directions[:, 0])
    return not (along < _EDGE_ON and across > _CURVED and behind > _BEHIND)
