"""How far apart a scan's points lie, which way its surface faces, and how large a hole is."""

import numpy as np
import scipy

from pfnet_core.geometry import Points, Position
from pfnet_core.scans.filling import sample_rows

_ANCHORS, _NEIGHBOURS = 15_000, 16
_SPARSE = 0.85
_RIM_POINTS = 8


def spacing_and_normals(points: Points) -> tuple[float, Points]:
    """The side of the square that a point stands for where they are sparse, and unoriented normals.

    Needs 64 points.
    """
    # Patches of a thinner sample span more surface, and so are less noisy.
    anchors = points[sample_rows(len(points), min(len(points) // 2, _ANCHORS))]
    tree = scipy.spatial.KDTree(anchors)
    gaps, neighbours = tree.query(anchors, _NEIGHBOURS + 1)
    patches = anchors[neighbours] - anchors[neighbours].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(patches.mT @ patches)[1][..., 0].astype(np.float32)
    area = np.pi * np.quantile(gaps[:, -1], _SPARSE) ** 2 / _NEIGHBOURS * len(anchors)
    return float(area / len(points)) ** 0.5, normals[tree.query(points, eps=1)[1]]


def hole_radius(points: Points, mark: Position | None, new: Points) -> float | None:
    """From `mark` to the rim around it; or else how far the `new` points reach from `points`."""
    tree = scipy.spatial.KDTree(points, balanced_tree=False)
    if mark is not None:
        nearest, *_, rim = tree.query(mark, _RIM_POINTS)[0]
        if nearest > 0.6 * rim:  # or else the mark is on the surface
            return float(rim)
    return float(np.quantile(tree.query(new[::4], eps=0.1)[0], 0.95)) if len(new) else None
