"""Reflecting the input points across their best plane of symmetry."""

import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.models.completion import USUAL_COUNT
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.network import Prediction, Predictor
from pfnet_core.ops.symmetry import candidate_normals, closest, refit_planes, reflect

_DIRECTIONS = 48
_OFFSETS = 7
_FINALISTS = 12
_FITTING_ROUNDS = 6
_HOLE_MARGIN = 0.12
"""How far a hole is taken to reach beyond its nearest visible point."""
_HOLE_DOUBT = 0.1
"""How far the new points' centroid may well lie from `hole`."""
_FILLING_WORTH = 1.5


class Mirror(Predictor):
    """A plane is a row (normal, offset). It may have any direction, so the pose does not matter."""

    input_size = 1536

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.config = config

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        return Prediction({"mirrored": torch.stack(list(map(_fill, cloud, hole)))})


def best_plane(cloud: Tensor, hole: Tensor) -> Tensor:
    """(4,): the plane that best maps `cloud` (N, 3) onto itself and into the hole."""
    planes = _first_guesses(cloud)
    planes = planes[_merit(planes, cloud[:48], cloud[:256], hole, 0.12).topk(_FINALISTS).indices]
    for tolerance in torch.linspace(0.15, 0.05, _FITTING_ROUNDS).tolist():
        planes = refit_planes(planes, cloud[:192], cloud[:768], tolerance)
    best = planes[_merit(planes, cloud[:384], cloud, hole, 0.05).argmax()]
    # A fit cannot tell where a plane lies along a straight body, so the hole has to.
    planes = best + torch.linspace(-0.1, 0.1, 9)[:, None] * torch.tensor([0, 0, 0, 1])
    return planes[_merit(planes, cloud[:384], cloud, hole, 0.05).argmax()]


def _fill(cloud: Tensor, hole: Tensor) -> Tensor:
    """The reflected points in the hole. Where the plane offers none, those that come closest."""
    (reflected,) = reflect(best_plane(cloud, hole)[None], cloud)
    gaps = (reflected - _nearest(reflected, cloud)).norm(dim=1)
    distances = (reflected - hole).norm(dim=1)
    beyond = (distances - _reach(cloud, hole)).clamp(min=0)
    promise = (gaps / _spacing(cloud)).clamp(max=3) - 5 * beyond
    new = int((promise > 1).sum())
    rows = (promise - 0.3 * distances).topk(max(new, USUAL_COUNT // 8)).indices.sort().values
    return reflected[rows[torch.arange(USUAL_COUNT) % len(rows)]]


def _first_guesses(cloud: Tensor) -> Tensor:
    """Directions over half the globe, the axes and the principal axes, each at several offsets."""
    normals = candidate_normals(cloud, _DIRECTIONS)
    offsets = torch.linspace(-0.18, 0.18, _OFFSETS).repeat(len(normals))
    return torch.cat([normals.repeat_interleave(_OFFSETS, dim=0), offsets[:, None]], dim=1)


def _merit(planes: Tensor, probes: Tensor, cloud: Tensor, hole: Tensor, tolerance: float) -> Tensor:
    """The share of probes that land on the cloud or in the hole, with a bonus for the hole.

    Without the bonus, a plane through the hole would win and add nothing. It doubles for
    points centred on the hole, or a box would grow longer than it was.
    """
    reflected = reflect(planes, probes)
    on_cloud = (-((reflected - _nearest(reflected, cloud)).norm(dim=2) / tolerance).square()).exp()
    in_hole = (reflected - hole).norm(dim=2) < _reach(cloud, hole)
    new = (1 - on_cloud).square() * in_hole
    middle = (new[..., None] * reflected).sum(dim=1) / (new.sum(dim=1, keepdim=True) + 1e-6)
    centred = (-((middle - hole).norm(dim=1) / _HOLE_DOUBT).square()).exp()
    return on_cloud.mean(dim=1) + _FILLING_WORTH * (1 + centred) * new.mean(dim=1).clamp(max=0.25)


def _nearest(points: Tensor, cloud: Tensor) -> Tensor:
    return cloud[closest(points, cloud)]


def _spacing(cloud: Tensor) -> Tensor:
    """The usual distance to a point's fourth neighbour. A smaller gap is no hole."""
    firsts = ops.nearest_indices(cloud[None], cloud[None])[0]
    cloud = cloud[firsts == torch.arange(len(cloud))]  # a small cloud comes with repeats
    probes = cloud[:: len(cloud) // 256 + 1]
    fourth = ops.neighbour_indices(probes[None], cloud[None], min(5, len(cloud)))[0, :, -1]
    return (cloud[fourth] - probes).norm(dim=1).median().clamp(min=1e-3)


def _reach(cloud: Tensor, hole: Tensor) -> Tensor:
    return (cloud - hole).norm(dim=1).min() + _HOLE_MARGIN
