"""Standing a scan up: the orienter's likeliest pose, made exact by the scan's flat faces."""

import numpy as np
import scipy
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from pfnet_core import ops
from pfnet_core.cleaning.strays import without_strays
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Points, Pose, as_position
from pfnet_core.models.completion import check_seed
from pfnet_core.models.local_geometry import fibonacci_sphere
from pfnet_core.models.orienter.corners import box_faces
from pfnet_core.models.orienter.network import Orienting, logits
from pfnet_core.models.orienter.squaring import QUARTER_TURNS, snapped
from pfnet_core.models.preparation import checked_cloud, even_sample
from pfnet_core.models.trained import Trained

_POOL, _STARTS = 2048, (0, 700, 1400)
"""Each look samples from its own start. Those that are near in the order lead to one sample."""
_SPHERE = fibonacci_sphere(4000)
_DEGREES = np.radians(np.arange(360))
_CIRCLE = np.column_stack([np.cos(_DEGREES), np.sin(_DEGREES)])
_SQUARE_ENOUGH = np.cos(np.radians(6))
"""The orienter's own heading is no more exact than this."""
_USUAL_UPS, _USUAL_ODDS, _USUAL_SHARPNESS = [1, 2], 8.0, 200
"""Files often stand on Y or Z already, so those are likelier than other directions."""


class Orienter(Trained):
    network: Orienting

    @torch.inference_mode()
    def orient(self, points: ArrayLike, *, up: ArrayLike | None = None, seed: int = 0) -> Pose:
        """The rotation that stands `points` (N, 3) up, and faces them towards +X.

        Args:
            points: 64 or more, in any unit and at any offset.
            up: the way up in their axes, if it is known. Only the heading is then found.
            seed: for thinning a large cloud.
        """
        check_seed(seed)
        known = None if up is None else _direction(up)
        sample = even_sample(without_strays(checked_cloud(points)), _POOL, seed)
        sample = Frame.of_complete(sample).normalise(sample)
        pool, size = torch.from_numpy(sample).float()[None], self.network.input_size
        looks = torch.cat([ops.farthest_points(pool, size, start) for start in _STARTS])
        extras = self._run(looks, looks[:, 0]).extras
        ups, fronts = extras["up"].cpu(), extras["front"].cpu()
        self._check_finite(ups + fronts)
        top = _likeliest_up(ups) if known is None else known
        rotation = snapped(np.unique(sample, axis=0), _upright(top, _likeliest_front(fronts, top)))
        if known is not None:
            return Pose(_upright(known, rotation[0]))
        if (faces := box_faces(sample, rotation)) is not None:
            top, front = faces[np.argsort(-faces[:, _USUAL_UPS].max(axis=1))]
            return Pose(_upright(top, front))
        return Pose(rotation)

    def squared(self, points: Points, pose: Pose) -> Pose:
        """`pose`, and then the least turn about Y that makes `points` square with the axes."""
        choices = QUARTER_TURNS @ self.orient(points, up=pose.rotation[1]).rotation
        cosines = choices[:, 0] @ pose.rotation[0]
        if cosines.max() > _SQUARE_ENOUGH:
            return pose
        mirrored = np.linalg.det(pose.rotation) < 0
        return Pose(choices[cosines.argmax()] * [[1], [1], [-1 if mirrored else 1]])


def _direction(up: ArrayLike) -> Points:
    vector = np.array(as_position(up, "up"))
    if not vector.any():
        raise PFNetError("The way up cannot be (0, 0, 0).")
    return vector / np.linalg.norm(vector)


def _likeliest_up(ups: Tensor) -> Points:
    usual = (_USUAL_SHARPNESS * (_SPHERE[:, _USUAL_UPS] - 1)).exp().sum(dim=1)
    odds = _log_chances(ups, _SPHERE) + (_USUAL_ODDS * usual).log1p()
    return _direction(_SPHERE[odds.argmax()].numpy())


def _likeliest_front(fronts: Tensor, up: Points) -> Points:
    ring = _CIRCLE @ scipy.linalg.null_space(up[None]).T
    return ring[int(_log_chances(fronts, torch.from_numpy(ring).float()).argmax())]


def _upright(up: Points, front: Points) -> Points:
    """The rotation that takes `up` to +Y, and `front` as near to +X as that allows."""
    side = np.cross(front, up)
    side /= np.linalg.norm(side)
    return np.stack([np.cross(up, side), up, side])


def _log_chances(mixtures: Tensor, directions: Tensor) -> Tensor:
    """By all the looks together."""
    return logits(mixtures, directions).log_softmax(dim=1).logsumexp(dim=0)
