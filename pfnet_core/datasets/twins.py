"""Recognising an object that comes again in another format, precision, order or unit."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from pfnet_core.geometry import Cloud, Points

_PROBES, _CANDIDATES = 1024, 5
_MOMENT_TOLERANCE = 0.04
_ROUNDING = 4e-3
"""In root-mean-square radii. A point that moves less has not moved, however dense its cloud."""
_DRIFT, _ALIGNMENTS = 0.03, 20
"""How far chance moves a sampling's centroid and radius, and the steps that undo it."""


@dataclass(frozen=True, eq=False)
class _Sketch:
    file: Path
    probes: Points
    count: int
    from_mesh: bool


class Twins:
    """Second moments shortlist the earlier clouds, and nearest distances decide."""

    def __init__(self) -> None:
        self._sketches: list[_Sketch] = []
        self._moments = np.empty((0, 9))

    def earlier(self, file: Path, cloud: Cloud) -> Path | None:
        """The file that held this object before. If there is none, this one is remembered."""
        points = cloud.points - cloud.points.mean(axis=0)
        if not (radius := np.sqrt(np.square(points).sum(axis=1).mean())):
            return None
        points /= radius
        moments = (points.T @ points).ravel() / len(points)
        probes = points[np.random.default_rng(0).integers(len(points), size=_PROBES)]
        sketch = _Sketch(file, probes.astype(np.float32), len(points), cloud.from_mesh)
        differences = np.abs(self._moments - moments).max(axis=1)
        alike = [
            self._sketches[index]
            for index in np.argsort(differences)[:_CANDIDATES]
            if differences[index] < _MOMENT_TOLERANCE
        ]
        if alike:
            tree = scipy.spatial.KDTree(points)
            spacings = tree.query(probes, [2])[0]
            for other in alike:
                if _same(sketch, other, tree, spacings):
                    return other.file
        self._sketches.append(sketch)
        self._moments = np.vstack([self._moments, moments])
        return None


def _same(one: _Sketch, other: _Sketch, tree: "scipy.spatial.KDTree", spacings: Points) -> bool:
    """`tree` holds the points of `one`, and `spacings` run between neighbours there."""
    gaps, spacing = tree.query(other.probes)[0], spacings.mean()
    if one.count == other.count and gaps.max() < max(0.75 * spacing, _ROUNDING):
        return True
    if not (one.from_mesh or other.from_mesh) or gaps.mean() > spacing + _DRIFT:
        return False
    # Each sampling of a mesh has its own points, which lie as near to another's as to each other.
    gaps = tree.query(_aligned(other.probes, tree))[0]
    return bool(gaps.mean() < 1.15 * spacing and gaps.max() < 1.5 * spacings.max())


def _aligned(probes: Points, tree: "scipy.spatial.KDTree") -> Points:
    """Moved and scaled onto `tree`'s points, by iterated closest points."""
    centred = probes - probes.mean(axis=0)
    for _ in range(_ALIGNMENTS):
        nearest = tree.data[tree.query(probes)[1]]
        probes = nearest.mean(axis=0) + centred * (centred * nearest).sum() / (centred**2).sum()
    return probes
