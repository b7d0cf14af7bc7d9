"""The space that a sensor looked through, and that therefore holds no surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Mask, Values, tangents, unit
from pfnet_core.surfaces.surfels import tree_of

_RAYS, _SURROUNDING, _PROBES = 6, 20, 300


@dataclass(frozen=True, eq=False)
class Sight:
    """A sensor's position, with what it measured."""

    position: Points
    returns: Points
    """Distinct points: those of a floor and a background say the most about an object's outline."""

    def clearance(self, points: Points) -> Values:
        """How far past each point the sensor saw, by the shortest of the rays around it.

        It is minus infinity where no rays surround the point, since a ray that did not return
        may have met something dark or shiny.
        """
        offsets = points - self.position
        directions, clearance = unit(offsets), np.full(len(points), -np.inf)
        angles, rays = self._rays.query(
            directions, _SURROUNDING, distance_upper_bound=4 * self._reach, workers=-1
        )
        near = np.flatnonzero(np.isfinite(angles[:, -1]))
        near = near[_surrounded(directions[near], self._rays.data[rays[near]])]
        clearance[near] = self._ranges[rays[near, :_RAYS]].min(axis=1) - _lengths(offsets[near])
        return clearance

    def overlap(self, probes: Points, margin: float) -> float:
        """The share of `probes`, some of its own points, that share their ray with a far one."""
        _, rays = self._rays.query(-self.towards(probes), _RAYS)
        return float(np.mean(np.ptp(self._ranges[rays], axis=1) > margin))

    def towards(self, points: Points) -> Points:
        return unit(self.position - points)

    @cached_property
    def _ranges(self) -> Values:
        return _lengths(self.returns - self.position)

    @cached_property
    def _rays(self) -> "scipy.spatial.KDTree":
        return tree_of(unit(self.returns - self.position))

    @cached_property
    def _reach(self) -> float:
        """The usual angle that takes in `_RAYS` of them."""
        probes = self._rays.data[:: len(self.returns) // _PROBES + 1]
        return float(np.median(self._rays.query(probes, [_RAYS])[0]))


def seen_through(sights: Sequence[Sight], points: Points, margin: float) -> Mask:
    """Which of `points` any sensor saw past by more than `margin`."""
    free = np.zeros(len(points), bool)
    for sight in sights:
        free[~free] = sight.clearance(points[~free]) > margin
    return free


def _surrounded(directions: Points, rays: Points) -> Mask:
    """Whether each direction lies among its `rays` (n, k, 3), and not beside them."""
    across = rays @ np.stack(tangents(directions), axis=-1)
    turns = np.sort(np.arctan2(across[..., 0], across[..., 1]))
    return np.diff(turns, append=turns[:, :1] + 2 * np.pi).max(axis=1) < 1.05 * np.pi


def _lengths(vectors: Points) -> Values:
    return np.linalg.norm(vectors, axis=1)
