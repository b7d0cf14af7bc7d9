"""Points on the outside of overlapping solids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pfnet_core.datasets.samples.solids import Solid
from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.surface import scatter

_CANDIDATES_PER_POINT = 3
_RAY = np.sqrt([2.0, 3.0, 5.0])  # skew, so that it grazes no modelled face
_TOLERANCE = 1e-9


def sample_evenly(
    solids: Sequence[Solid], count: int, rng: np.random.Generator
) -> tuple[Points, Indices]:
    """Evenly spaced points on the solids' union, shuffled, and the solid that each lies on."""
    points, faces = scatter(np.concatenate(solids), _CANDIDATES_PER_POINT * count, rng)
    owners = np.repeat(np.arange(len(solids)), [len(solid) for solid in solids])[faces]
    exposed = np.ones(len(points), dtype=bool)
    for index, solid in enumerate(solids):
        low, high = solid.min(axis=(0, 1)), solid.max(axis=(0, 1))
        near = (owners != index) & ((low < points) & (points < high)).all(axis=1)
        exposed[near] &= ~contains(solid, points[near])
    points, owners = points[exposed], owners[exposed]
    chosen = rng.permutation(_farthest_indices(points, count))
    return points[chosen], owners[chosen]


def contains(solid: Solid, points: Points) -> NDArray[np.bool]:
    """Which points are strictly inside: a ray crosses the surface an odd number of times.

    Asking that of both directions spares points on the surface, so flush faces leave no hole.
    """
    first, second, third = solid.swapaxes(0, 1)
    bases = np.stack([second - first, third - first, np.broadcast_to(_RAY, first.shape)], axis=2)
    has_area = np.abs(np.linalg.det(bases)) > _TOLERANCE
    # Each point in each triangle's own coordinates: two along its edges, one along the ray.
    to_local = np.linalg.inv(bases[has_area]).swapaxes(0, 1)
    u, v, depth = to_local @ points.T - (to_local * first[has_area]).sum(axis=2, keepdims=True)
    hits = (u >= 0) & (v >= 0) & (u + v <= 1)
    behind, ahead = hits & (depth > _TOLERANCE), hits & (depth < -_TOLERANCE)
    return np.logical_xor.reduce(behind) & np.logical_xor.reduce(ahead)


def _farthest_indices(points: Points, count: int) -> list[int]:
    # In float64, unlike the kernel in ops, so that rounding does not change the choice.
    planes = np.ascontiguousarray(points.T)
    lengths = np.square(planes).sum(axis=0)
    distances = np.full(len(points), np.inf)
    chosen = [0]
    while len(chosen) < count:
        latest = chosen[-1]
        distances = np.minimum(distances, lengths + lengths[latest] - 2 * points[latest] @ planes)
        chosen.append(int(distances.argmax()))
    return chosen
