"""From several guesses at a shape to one surface, and how far to trust each point of it.

All clouds are in the network's frame.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.geometry import Points
from pfnet_core.models.completion import Confidence

_MIN_GAP = 0.015
"""Nearer than this to a measured point, a new one adds nothing."""
_FIT_NEIGHBOURS, _FIT_ROUNDS = 32, 2
_CALIBRATION = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Guesses:
    """The network's fine level from each of K looks at a scan."""

    points: Points
    """(K, n, 3)."""
    on_surface: NDArray[np.floating]
    """(K, n) logits, as `Leaves` has them."""
    unmeasured: NDArray[np.floating]

    def new_points(self, scan: Points, *, settle: bool) -> Points:
        """Those that the scan lacks; if they `settle`, on the surface that they lie around."""
        points = self.points[self.unmeasured > 0]
        if settle and len(points) > _FIT_NEIGHBOURS:
            points = _projected(points)
        gaps, _ = scipy.spatial.KDTree(scan).query(points, distance_upper_bound=_MIN_GAP)
        return points[np.isinf(gaps)]

    def confidence(self, points: Points) -> Confidence:
        """The chance that each of `points` is on the true surface."""
        return scipy.special.expit(self.evidence(points) @ _CALIBRATION)

    def evidence(self, points: Points) -> NDArray[np.floating]:
        """(n, 3): a one, the looks' own belief near each point, and how far off they pass."""
        gaps, nearest = zip(*(tree.query(points) for tree in self._trees), strict=True)
        beliefs = np.take_along_axis(self.on_surface, np.array(nearest), axis=1).mean(axis=0)
        return np.column_stack([np.ones(len(points)), beliefs, np.log(np.mean(gaps, 0) + 0.01)])

    @cached_property
    def _trees(self) -> list["scipy.spatial.KDTree"]:
        return [scipy.spatial.KDTree(each) for each in self.points]


def _projected(points: Points) -> Points:
    """Moving least squares (Alexa et al., 2003): each point goes to its neighbours' plane."""
    for _ in range(_FIT_ROUNDS):
        around = points[scipy.spatial.KDTree(points).query(points, _FIT_NEIGHBOURS)[1]]
        middle = around.mean(axis=1)
        around -= middle[:, None]
        normals = np.linalg.eigh(around.mT @ around)[1][..., 0]
        points = points + normals * np.einsum("nx,nx->n", middle - points, normals)[:, None]
    return points
