"""Training examples: simulated scans in random poses, with their truth."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.sensors import scans
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.poses import Poses
from pfnet_core.sensors.surfaces import Surfaces
from pfnet_core.taxonomy import UNLABELLED

SENSORS: dict[scans.Sensor, float] = {
    scans.depth_view: 0.53,
    scans.lidar_sweep: 0.03,
    scans.walk_around: 0.07,
    scans.holes: 0.13,
    scans.intact: 0.09,
    scans.crop: 0.15,
}
"""With their shares of the examples. Only crops come with a hint."""

_TARGETS, _TARGET_CANDIDATES = 2048, 4096
_MIN_MISSING = 8
_UNSAMPLED = 0.11
"""Surface this far from a sparse scan's points is missing, although the sensor covered it."""
_FULL_WEIGHT_GAP = 0.06
"""Missing surface that is nearer to the scan than this counts for less."""


class Examples(NamedTuple):
    """A batch. Each example is in its complete shape's unit sphere."""

    cloud: Tensor
    """(B, input_size, 3), in farthest-point order."""
    hole: Tensor
    """(B, 3), or NaN where there is no hint."""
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
    input_size: int,
    counts: tuple[int, ...],
    draws: Draws,
    *,
    augment: bool = True,
) -> Examples:
    """One example for each of `surfaces`, which are in random order, by `sensor_counts`."""
    if augment:
        known = category[:, None] != UNLABELLED
        surfaces = surfaces.deformed(draws, draws.uniform(0, 1) < torch.where(known, 0.6, 0.25))
    scanned, hinted = _scan(surfaces, counts, draws)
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
    turn = poses.rotation.mT
    return Examples(
        cloud=cloud @ turn,
        hole=(hole[:, None] @ turn)[:, 0].where(hinted, torch.nan),
        complete=complete @ turn,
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


def sensor_counts(size: int, lot: float) -> tuple[int, ...]:
    """How many of a batch's examples each of `SENSORS` takes. `lot`, from 0 to 1, rounds them."""
    ends = [min(int(size * share + lot), size) for share in accumulate(SENSORS.values())]
    return tuple(end - start for start, end in pairwise([0, *ends[:-1], size]))


def _scan(surfaces: Surfaces, counts: tuple[int, ...], draws: Draws) -> tuple[scans.Scans, Tensor]:
    """Also (B, 1): which examples are crops."""
    results, start = [], 0
    hinted = torch.zeros_like(surfaces.spacing, dtype=torch.bool)
    for sensor, count in zip(SENSORS, counts, strict=True):
        share = slice(start, start := start + count)
        hinted[share].fill_(sensor is scans.crop)
        if count:
            results.append(sensor(surfaces.take(share), draws.resized(count)))
    return scans.Scans(*map(torch.cat, zip(*results, strict=True))), hinted
