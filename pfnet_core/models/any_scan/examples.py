"""Training examples: simulated scans in the poses that it meets, with their truth."""

from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.models.local_geometry import bounds_of
from pfnet_core.models.orienter.network import Orienting
from pfnet_core.models.orienter.standing import likeliest_rotations
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.mixture import augmented, scan_each, unhinted_count
from pfnet_core.sensors.poses import Poses
from pfnet_core.sensors.surfaces import Surfaces

_TARGETS, _TARGET_CANDIDATES = 2048, 4096
_MIN_MISSING = 8
_UNSAMPLED = 0.11
"""Surface this far from a sparse scan's points is missing, although the sensor covered it."""
_FULL_WEIGHT_GAP = 0.06
"""Missing surface that is nearer to the scan than this counts for less."""
_BOUNDED_SHARE, _BOUNDS_NOISE = 0.2, 0.01
_STOOD_UP_SHARE = 0.75
"""Of the scans with no hint. A user's scan lies as the orienter finds it, and a network that knew
true poses alone would take that guess for evidence of what the object is."""


class Examples(NamedTuple):
    """A batch. Each example is in its complete shape's unit sphere."""

    cloud: Tensor
    """(B, input_size, 3), in farthest-point order."""
    hole: Tensor
    """(B, 3), or NaN where there is no hint."""
    bounds: Tensor
    """(B, 2, 3): the box of `complete`, or NaN where the network is not told it."""
    complete: Tensor
    """(B, n, 3)."""
    missing: Tensor
    """(B, n): true where the scan lacks `complete`."""
    target: Tensor
    """(B, m, 3): what to generate. A sample of what is missing, or of an intact shape."""
    parts: Tensor
    """(B, n)."""
    category: Tensor
    """(B,)."""
    up: Tensor
    """(B, 3)."""
    heading: Tensor
    """(B, 1)."""
    upright: Tensor
    """(B, 1)."""


def simulate(
    surfaces: Surfaces,
    category: Tensor,
    counts: tuple[int, ...],
    draws: Draws,
    *,
    input_size: int,
    orienter: Orienting | None = None,
    augment: bool = True,
) -> Examples:
    """One example for each of `surfaces`, which are in random order, by `sensor_counts`."""
    if augment:
        surfaces = augmented(surfaces, category, draws)
    scanned, hinted = scan_each(surfaces, counts, draws)
    cloud = ops.farthest_points(scanned.points, input_size)
    complete = surfaces.points

    gaps, covered = ops.nearest_distances(complete, cloud).sqrt(), scanned.covered
    whole = covered.all(dim=1, keepdim=True)
    missing = ~covered | ~hinted & ~whole & (gaps > _reach(cloud, surfaces.spacing))
    missing &= hinted | ~surfaces.enclosed
    missing &= missing[:, :_TARGET_CANDIDATES].sum(dim=1, keepdim=True) >= _MIN_MISSING
    weights = missing * (gaps / _FULL_WEIGHT_GAP).clamp(0.4, 1) + 1e-9
    target = ops.gather_points(complete, draws.indices(weights[:, :_TARGET_CANDIDATES], _TARGETS))
    hole = target.mean(dim=1) + draws.normal(3) * draws.uniform(0, 0.12)

    poses = Poses.random(draws)
    if orienter and (stood_up := round(_STOOD_UP_SHARE * unhinted_count(counts))):
        rows = (draws.uniform(0, 1) + hinted)[:, 0].argsort()[:stood_up]
        poses = poses.with_found(rows, likeliest_rotations(orienter, cloud[rows]), draws)
    turn = poses.rotation.mT
    complete = complete @ turn
    bounds = bounds_of(complete) + _BOUNDS_NOISE * draws.normal(2, 3)
    return Examples(
        cloud=cloud @ turn,
        hole=(hole[:, None] @ turn)[:, 0].where(hinted, torch.nan),
        bounds=bounds.where(draws.chance(_BOUNDED_SHARE)[..., None], torch.nan),
        complete=complete,
        missing=missing,
        target=target @ turn,
        parts=surfaces.parts.long(),
        category=category,
        up=turn[:, 1],
        heading=poses.heading,
        upright=poses.upright,
    )


def _reach(cloud: Tensor, spacing: Tensor) -> Tensor:
    """(B, 1): how far from its points a scan still stands for the surface."""
    last = ops.nearest_distances(cloud[:, -1:], cloud[:, :-1]).sqrt()  # zero if points repeat
    return torch.where(last > 0, 1.2 * last + spacing + 0.01, _UNSAMPLED).clamp(max=_UNSAMPLED)
