"""What the network says in several looks at a scan, and where they agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
import torch

from pfnet_core import ops
from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Values, dot, principal_axes
from pfnet_core.models.any_scan import calibration
from pfnet_core.models.any_scan.bounds import Bounds
from pfnet_core.models.network import Prediction
from pfnet_core.models.region import spread_indices

_MAX_SETTLED, _MIN_FIT_NEIGHBOURS, _FIT_NEIGHBOURS_A_LOOK = 4096, 16, 4
_BLUR_PROBES = 512
_HAZY = 0.035, 0.07
"""Their mean distances from a point at which it starts to be haze, and at which it wholly is."""
_MIN_FOR_A_MEAN, _MEAN_ROUNDS, _SAME_PART = 3, 2, 0.2
_SHEET_NEIGHBOURS, _SHEET_ROUNDS = 64, 3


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

    @property
    def is_intact(self) -> bool:
        return bool(self.intact.mean() > calibration.INTACT_LOGIT)

    @cached_property
    def settled(self) -> Points:
        """An even choice of their points, each moved onto the surface that they lie around."""
        haze = self.points.reshape(-1, 3).astype(float)
        points = haze[spread_indices(haze, min(len(haze) // 2, _MAX_SETTLED))]
        neighbours = max(_FIT_NEIGHBOURS_A_LOOK * len(self.points), _MIN_FIT_NEIGHBOURS)
        around = haze[scipy.spatial.KDTree(haze).query(points, neighbours)[1]]
        points += _to_planes(points, around)
        return points if len(self.points) < _MIN_FOR_A_MEAN else self._as_one_sheet(points)

    @cached_property
    def blur(self) -> float:
        """How far from one of their points they usually pass. It is small for a thin thing.

        Each point counts alike. By area, a wide haze of few points would set its own measure.
        """
        haze = self.points.reshape(-1, 3).astype(float)
        return float(np.median(self.opinions(haze[:: len(haze) // _BLUR_PROBES + 1])[0])) + 1e-3

    def opinions(self, points: Points) -> tuple[Values, Values, Values]:
        """Their mean distance from each of `points`, and their two mean logits there."""
        if not len(points):
            return np.empty(0), np.empty(0), np.empty(0)
        nearest, offsets = self._nearest(points)
        on_surface, unmeasured = (
            np.take_along_axis(each, nearest, axis=1).mean(axis=0)
            for each in (self.on_surface, self.unmeasured)
        )
        return np.linalg.norm(offsets, axis=2).mean(axis=0), on_surface, unmeasured

    def _as_one_sheet(self, points: Points) -> Points:
        """Where they lie too far apart for a local plane, their mean surface takes their place."""
        shares = np.interp(self.opinions(points)[0], _HAZY, (0, 1))
        if not len(hazy := np.flatnonzero(shares)):
            return points
        points, shares = points.copy(), shares[hazy, None]
        for _ in range(_MEAN_ROUNDS):
            offsets = self._nearest(points[hazy])[1]
            # A look that lacks this part altogether has no say in where it lies.
            weights = scipy.special.softmax(-dot(offsets, offsets) / _SAME_PART**2, axis=0)
            points[hazy] += shares * (weights[..., None] * offsets).sum(axis=0)
        count = min(_SHEET_NEIGHBOURS, len(points))
        around = scipy.spatial.KDTree(points).query(points[hazy], count)[1]
        moves = np.zeros_like(points)
        for _ in range(_SHEET_ROUNDS):
            moves[hazy] = shares * _to_planes(points[hazy], points[around])
            # The move that neighbours share would only shrink a round surface.
            points[hazy] += moves[hazy] - shares * moves[around].mean(axis=1)
        return points

    def _nearest(self, points: Points) -> tuple[Indices, Points]:
        """For each look and each of `points`: the look's nearest point, and the way to it."""
        looks = torch.from_numpy(self.points).float()
        asked = torch.from_numpy(points).float().expand(len(looks), -1, -1)
        nearest = ops.nearest_indices(asked, looks).numpy()
        return nearest, np.take_along_axis(self.points, nearest[..., None], 1) - points


def _to_planes(points: Points, around: Points) -> Points:
    """The way from each of `points` (n, 3) to the plane through those `around` it (n, k, 3)."""
    normals = principal_axes(around)[1][..., 0]
    return normals * dot(around.mean(axis=1) - points, normals)[:, None]
