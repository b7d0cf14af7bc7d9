"""What the network says in several looks at a scan, and where they agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
import torch

from pfnet_core import ops
from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values, dot, principal_axes
from pfnet_core.models.any_scan.bounds import Bounds
from pfnet_core.models.network import Prediction
from pfnet_core.models.region import spread_indices

_MAX_SETTLED, _MIN_FIT_NEIGHBOURS, _FIT_NEIGHBOURS_A_LOOK = 4096, 16, 4
_BLUR_PROBES = 512


@dataclass(frozen=True, eq=False)
class Looks:
    points: Points
    """(K, n, 3): the fine level of each."""
    on_surface: Values
    """(K, n) logits, as `Leaves` has them."""
    unmeasured: Values
    intact: Values
    """(K,) logits that nothing is missing."""
    bounds: Bounds | None = None

    @classmethod
    def of(cls, prediction: Prediction, turns: Points) -> "Looks":
        """From a batch of one scan after each of `turns` (K, 3, 3), back in that scan's axes."""
        said = {name: each.cpu().numpy() for name, each in prediction.extras.items()}
        points, bounds = prediction.levels["fine"].cpu().numpy() @ turns, None
        if "bounds" in said:
            bounds = Bounds.agreed(said["bounds"], said["bounds_scale"], turns)
        return cls(points, said["on_surface"], said["unmeasured"], said["intact"], bounds)

    @cached_property
    def settled(self) -> Points:
        """An even choice of their points, each moved onto the plane that they lie around."""
        haze = self.points.reshape(-1, 3).astype(float)
        points = haze[spread_indices(haze, min(len(haze) // 2, _MAX_SETTLED))]
        neighbours = max(_FIT_NEIGHBOURS_A_LOOK * len(self.points), _MIN_FIT_NEIGHBOURS)
        around = haze[scipy.spatial.KDTree(haze).query(points, neighbours)[1]]
        normals = principal_axes(around)[1][..., 0]
        return points + normals * dot(around.mean(axis=1) - points, normals)[:, None]

    @cached_property
    def blur(self) -> float:
        """How far from one of their points they usually pass. It is small for a thin thing."""
        return float(np.median(self.opinions(self.settled[:_BLUR_PROBES])[0])) + 1e-3

    def opinions(self, points: Points) -> tuple[Values, Values, Values]:
        """Their mean distance from each of `points`, and their two mean logits there."""
        if not len(points):
            return np.empty(0), np.empty(0), np.empty(0)
        looks = torch.from_numpy(self.points).float()
        asked = torch.from_numpy(points).float().expand(len(looks), -1, -1)
        nearest = ops.nearest_indices(asked, looks).numpy()
        gaps = np.linalg.norm(
            np.take_along_axis(self.points, nearest[..., None], 1) - points, axis=2
        )
        on_surface, unmeasured = (
            np.take_along_axis(each, nearest, axis=1).mean(axis=0)
            for each in (self.on_surface, self.unmeasured)
        )
        return gaps.mean(axis=0), on_surface, unmeasured
