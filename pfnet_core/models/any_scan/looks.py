"""What the network says in several looks at a scan, and where they agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values, dot, principal_axes
from pfnet_core.models.region import spread_indices

_MAX_SETTLED, _MIN_FIT_NEIGHBOURS, _FIT_NEIGHBOURS_A_LOOK = 4096, 16, 4


@dataclass(frozen=True, eq=False)
class Looks:
    points: Points
    """(K, n, 3): the fine level of each."""
    on_surface: Values
    """(K, n) logits, as `Leaves` has them."""
    unmeasured: Values
    intact: Values
    """(K,) logits that nothing is missing."""

    @cached_property
    def settled(self) -> Points:
        """An even choice of their points, each moved onto the plane that they lie around."""
        haze = self.points.reshape(-1, 3).astype(float)
        points = haze[spread_indices(haze, min(len(haze) // 2, _MAX_SETTLED))]
        neighbours = max(_FIT_NEIGHBOURS_A_LOOK * len(self.points), _MIN_FIT_NEIGHBOURS)
        around = haze[scipy.spatial.KDTree(haze).query(points, neighbours)[1]]
        normals = principal_axes(around)[1][..., 0]
        return points + normals * dot(around.mean(axis=1) - points, normals)[:, None]

    def opinions(self, points: Points) -> tuple[Values, Values, Values]:
        """Their mean distance from each of `points`, and their two mean logits there."""
        gaps, nearest = map(np.array, zip(*(t.query(points) for t in self._trees), strict=True))
        on_surface, unmeasured = (
            np.take_along_axis(each, nearest, axis=1).mean(axis=0)
            for each in (self.on_surface, self.unmeasured)
        )
        return gaps.mean(axis=0), on_surface, unmeasured

    @cached_property
    def _trees(self) -> list["scipy.spatial.KDTree"]:
        return [scipy.spatial.KDTree(each) for each in self.points]
