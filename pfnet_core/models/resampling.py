"""Giving a generated region another number of points."""

import numpy as np
import torch
from scipy.spatial import KDTree

from pfnet_core.geometry import Points
from pfnet_core.ops import farthest_indices

_NEIGHBOURS = 6


def resample(points: Points, count: int, rng: np.random.Generator) -> Points:
    """Fewer points by farthest-point sampling; more by filling triangles of neighbours."""
    if count == len(points):
        return points
    if count < len(points):
        return points[farthest_indices(torch.from_numpy(points)[None].float(), count)[0].numpy()]
    _, neighbours = KDTree(points).query(points, k=_NEIGHBOURS + 1)
    anchors = np.resize(rng.permutation(len(points)), count - len(points))
    others = neighbours[anchors[:, None], rng.integers(1, _NEIGHBOURS + 1, (len(anchors), 2))]
    corners = points[np.column_stack([anchors, others])]
    weights = rng.dirichlet(np.ones(3), len(anchors))
    return np.concatenate([points, np.einsum("nc,ncx->nx", weights, corners)])
