"""Where a single view was taken from, and so what its sensor must have looked through.

From the true viewpoint no measured point hides another. All clouds are in the unit sphere.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
import torch
from numpy.typing import NDArray

from pfnet_core import ops
from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import unit

_MAX_POINTS = 8000
_PIXEL, _SIDE = 0.02, 160
_OCCLUDED = 0.07
"""A point this far behind another in its pixel is hidden, and not just on a slope."""
_FIRST_TRIES, _STEPS, _TRIES, _PARENTS = 128, (0.25, 0.15, 0.1, 0.05, 0.03), 36, 9
_APART = 1.5
"""In steps. A flat scan looks fair from all along its normal, which would take every try."""
_CLOSENESS = 0.08, 0.6
"""The range of one over the sensor's distance."""
_MAX_OCCLUSION, _KEPT = 0.07, 12
_MAX_SOLIDITY = 0.92
_MARGIN = 0.01, 0.03
"""How far outside the outline a point starts to be exposed, and where it wholly is."""


@dataclass(frozen=True, eq=False)
class Viewpoints:
    scan: Points
    positions: Points
    """(K, 3): as different as can be, of those that explain the scan. The best is first."""

    @classmethod
    def of(cls, scan: Points) -> "Viewpoints | None":
        """None unless `scan` is a single view."""
        rng = np.random.default_rng(0)
        scan = scan[rng.permutation(len(scan))[:_MAX_POINTS]].astype(np.float32)
        directions = unit(rng.normal(size=(_FIRST_TRIES, 3)))
        closeness = np.full(_FIRST_TRIES, 0.25)
        costs = _occlusions(scan, directions / closeness[:, None])
        for step in _STEPS:
            parents = np.resize(_best_apart(directions, costs, _APART * step), _TRIES)
            moved = unit(directions[parents] + rng.normal(0, step, (_TRIES, 3)))
            nearer = np.clip(closeness[parents] + rng.normal(0, step, _TRIES), *_CLOSENESS)
            directions = np.concatenate([directions, moved])
            closeness = np.concatenate([closeness, nearer])
            costs = np.concatenate([costs, _occlusions(scan, moved / nearer[:, None])])
        if costs.min() > _MAX_OCCLUSION:
            return None
        good = np.argsort(costs)[: np.count_nonzero(costs < 1.3 * costs.min() + 0.01)]
        spread = ops.farthest_indices(torch.from_numpy(directions[good]).float()[None], _KEPT, 0)
        kept = good[spread[0].numpy()]
        return cls(scan, directions[kept] / closeness[kept, None])

    def exposure(self, points: Points) -> NDArray[np.floating]:
        """From 0 to 1: whether each of `points` is outside the scan's outline from every position.

        A convex outline tells nothing: it leaves the position vague, and a round rim unmeasured.
        """
        exposure = np.full(
            len(points), float(self._solidity < _MAX_SOLIDITY and not self._is_convex)
        )
        images = _project(points, self.positions) if exposure.any() else ()
        for image, outline in zip(images, self._outlines, strict=False):
            if not len(exposed := np.flatnonzero(exposure)):
                break
            gaps, _ = outline.query(image[:2, exposed].T, distance_upper_bound=_MARGIN[1])
            exposure[exposed] = np.minimum(exposure[exposed], np.interp(gaps, _MARGIN, (0, 1)))
        return exposure

    @cached_property
    def _is_convex(self) -> bool:
        """Whether the scan is the front of something like a ball, a can or a box."""
        faces = scipy.spatial.ConvexHull(self.scan[:1000], qhull_options="QJ").equations
        depths = -(self.scan[:1000] @ faces[:, :3].T + faces[:, 3]).max(axis=1)
        return bool(np.mean(depths < 0.05) > 0.9 and self._solidity > 0.83)

    @cached_property
    def _outlines(self) -> list["scipy.spatial.KDTree"]:
        images = _project(self.scan, self.positions)
        return [
            scipy.spatial.KDTree(image[:2].T, 32, compact_nodes=False, balanced_tree=False)
            for image in images
        ]

    @cached_property
    def _solidity(self) -> float:
        """The share of its convex hull that the outline fills."""
        outline = self._outlines[0]
        sides = scipy.spatial.ConvexHull(outline.data, qhull_options="QJ").equations
        probes = np.random.default_rng(0).uniform(outline.mins, outline.maxes, (1500, 2))
        inside = probes[(probes @ sides[:, :2].T + sides[:, 2]).max(axis=1) < 0]
        covered = np.count_nonzero(outline.query(inside)[0] < 0.035)
        return float(covered / max(len(inside), 1))


def _best_apart(directions: Points, costs: NDArray[np.floating], distance: float) -> list[int]:
    """The cheapest of `directions`, less those within `distance` of a cheaper one."""
    left, chosen = np.argsort(costs), list[int]()
    while len(left) and len(chosen) < _PARENTS:
        chosen.append(left[0])
        left = left[np.linalg.norm(directions[left] - directions[left[0]], axis=1) > distance]
    return chosen


def _occlusions(scan: Points, positions: Points) -> NDArray[np.floating]:
    """For each position: of the points that share a pixel, the share that is hidden."""
    costs = []
    for image in _project(scan, positions):  # one at a time stays in the cache
        column, row = (image[:2] / _PIXEL + _SIDE / 2).clip(0, _SIDE - 1).astype(int)
        pixels, front = row * _SIDE + column, np.full(_SIDE**2, -np.inf, np.float32)
        np.maximum.at(front, pixels, image[2])
        behind = front[pixels] - image[2]
        costs.append((np.count_nonzero(behind > _OCCLUDED) + 0.5) / (np.count_nonzero(behind) + 1))
    return np.array(costs)


def _project(points: Points, positions: Points) -> Points:
    """(K, 3, n): each point's place in each sensor's image, and how much nearer than the origin."""
    back, distances = unit(positions), np.linalg.norm(positions, axis=1)[:, None, None]
    right = unit(np.cross(back, np.eye(3)[np.abs(back).argmin(axis=1)]))
    axes = np.stack([right, np.cross(back, right), back], axis=1).reshape(-1, 3)
    images = np.matmul(axes, points.T, dtype=np.float32).reshape(len(positions), 3, -1)
    images[:, :2] /= 1 - images[:, 2:] / distances.astype(np.float32)
    return images
