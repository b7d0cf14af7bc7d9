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
                if _same(sketch, other, tree.query(other.probes)[0], spacings):
                    return other.file
        self._sketches.append(sketch)
        self._moments = np.vstack([self._moments, moments])
        return None


def _same(one: _Sketch, other: _Sketch, gaps: Points, spacings: Points) -> bool:
    """`gaps` run from `other` to `one`, and `spacings` between neighbours in `one`."""
    if one.count == other.count and gaps.max() < max(0.75 * spacings.mean(), _ROUNDING):
        return True
    # Each reading of a mesh has its own points, which lie as near to another's as to each other.
    resampled = one.from_mesh or other.from_mesh
    return bool(
        resampled and gaps.mean() < 1.15 * spacings.mean() and gaps.max() < 1.5 * spacings.max()
    )
