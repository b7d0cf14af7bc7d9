"""A mesh's size and soundness, as another program would find them."""

from typing import NamedTuple

import numpy as np

from pfnet_core.geometry import Indices, Points
from pfnet_core.surfaces.stitching import welded
from pfnet_core.surfaces.surfels import components


class Measures(NamedTuple):
    area: float
    volume: float
    """Negative if the faces look inwards, and meaningless unless the mesh is closed."""
    closed: bool
    """Whether each edge is run along as often in one direction as in the other."""
    manifold: bool
    """Whether, besides, each edge has two faces, and each vertex one fan of them."""
    has_border: bool
    """Whether an edge has an odd number of faces. If not, an unclosed mesh has flipped faces."""


def measure(vertices: Points, triangles: Indices) -> Measures:
    triangles = welded(vertices, triangles)
    corners = (vertices - vertices.mean(axis=0))[triangles]
    area = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1).sum()
    starts, ends = (
        triangles.ravel().astype(np.int64),
        np.roll(triangles, -1, axis=1).ravel().astype(np.int64),
    )
    forth, back = starts * len(vertices) + ends, ends * len(vertices) + starts
    by_forth, by_back = np.argsort(forth), np.argsort(back)
    closed = bool((forth[by_forth] == back[by_back]).all())
    manifold = closed and bool(np.diff(forth[by_forth]).all())
    if manifold:
        # An edge starts where its twin ends, and so where the one after its twin starts.
        after_twins = by_back - by_back % 3 + (by_back + 1) % 3
        fans = components(np.column_stack([by_forth, after_twins]), len(forth))
        manifold = fans.max() + 1 == len(np.unique(starts))
    has_border = not closed and _has_border(triangles)
    volume = np.linalg.det(corners).sum() / 6
    return Measures(float(area / 2), float(volume), closed, bool(manifold), has_border)


def _has_border(triangles: Indices) -> bool:
    """A face that is stored twice counts once."""
    edges = np.unique(np.sort(triangles), axis=0)[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2)
    return bool((np.unique(edges, axis=0, return_counts=True)[1] % 2).any())
