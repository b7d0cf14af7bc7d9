"""Where a single view was taken from, and so what its sensor must have looked through.

From the true viewpoint no measured point hides another. All clouds are in the unit sphere.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.geometry import Points

_MAX_POINTS = 6000
_PIXEL, _SIDE = 0.02, 160
_OCCLUDED = 0.07
"""A point this far behind another in its pixel is hidden, and not just on a slope."""
_FIRST_TRIES, _ROUNDS, _TRIES, _KEPT = 96, (0.2, 0.1, 0.05, 0.025), 32, 8
_CLOSENESS = 0.08, 0.6
"""The range of one over the sensor's distance."""
_MAX_OCCLUSION = 0.1


@dataclass(frozen=True, eq=False)
class Viewpoints:
    positions: Points
    """(K, 3): those that explain the scan best."""
    occlusion: float
    """Of the points that share a pixel there, the share that is hidden. Near 0 for a single view."""
    scan: Points

    @classmethod
    def of(cls, scan: Points, hidden: Points) -> "Viewpoints":
        """`hidden` is a guess at what the scan lacks, which tells its front from its back."""
        rng = np.random.default_rng(0)
        scan = scan[rng.permutation(len(scan))[:_MAX_POINTS]].astype(np.float32)
        directions = _unit(rng.normal(size=(_FIRST_TRIES, 3)))
        closeness = np.full(_FIRST_TRIES, 0.25)
        costs = _occlusions(scan, directions / closeness[:, None])
        away = hidden - scan[scipy.spatial.KDTree(scan).query(hidden)[1]]
        behind = _unit(away).mean(axis=0)
        for step in _ROUNDS:
            best = np.argsort(costs + 0.1 * np.maximum(directions @ behind, 0))[:_KEPT]
            parents = np.resize(best, _TRIES)
            moved = _unit(directions[parents] + rng.normal(0, step, (_TRIES, 3)))
            nearer = np.clip(closeness[parents] + rng.normal(0, step, _TRIES), *_CLOSENESS)
            directions = np.concatenate([directions, moved])
            closeness = np.concatenate([closeness, nearer])
            costs = np.concatenate([costs, _occlusions(scan, moved / nearer[:, None])])
        best = np.argsort(costs + 0.1 * np.maximum(directions @ behind, 0))[:_KEPT]
        return cls(directions[best] / closeness[best, None], float(costs[best[0]]), scan)

    def exposure(self, points: Points) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """How far each of `points` is outside the scan's outline, and in front of its surface."""
        outside, ahead = [], []
        images = zip(*(_project(each, self.positions) for each in (self.scan, points)), strict=True)
        for measured, new in images:
            gaps, nearest = scipy.spatial.KDTree(measured[:2].T).query(new[:2].T)
            outside.append(gaps)
            ahead.append(new[2] - measured[2, nearest])
        return np.array(outside), np.array(ahead)


def _occlusions(scan: Points, positions: Points) -> NDArray[np.floating]:
    images = _project(scan, positions)
    column, row = (images[:, :2] / _PIXEL + _SIDE / 2).clip(0, _SIDE - 1).astype(int).swapaxes(0, 1)
    pixels = (np.arange(len(positions))[:, None] * _SIDE + row) * _SIDE + column
    nearness, front = images[:, 2], np.full(len(positions) * _SIDE**2, -np.inf, np.float32)
    np.maximum.at(front, pixels.ravel(), nearness.ravel())
    behind = front[pixels] - nearness
    return ((behind > _OCCLUDED).sum(axis=1) + 0.5) / ((behind > 0).sum(axis=1) + 1)


def _project(points: Points, positions: Points) -> Points:
    """(K, 3, n): each point's place in each sensor's image, and how much nearer than the origin."""
    back, distances = _unit(positions), np.linalg.norm(positions, axis=1)[:, None, None]
    right = _unit(np.cross(back, np.eye(3)[np.abs(back).argmin(axis=1)]))
    images = np.stack([right, np.cross(back, right), back], axis=1).astype(np.float32) @ points.T
    images[:, :2] /= 1 - images[:, 2:] / distances.astype(np.float32)
    return images


def _unit(vectors: Points) -> Points:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
