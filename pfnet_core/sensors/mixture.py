"""The mixture of scans that a training batch holds."""

from itertools import accumulate, pairwise

import torch
from torch import Tensor

from pfnet_core.sensors import scans
from pfnet_core.sensors.draws import Draws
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


def sensor_counts(size: int, lot: float) -> tuple[int, ...]:
    """How many of a batch's examples each of `SENSORS` takes. `lot`, from 0 to 1, rounds them."""
    ends = [min(int(size * share + lot), size) for share in accumulate(SENSORS.values())]
    return tuple(end - start for start, end in pairwise([0, *ends[:-1], size]))


def unhinted_count(counts: tuple[int, ...]) -> int:
    return sum(n for sensor, n in zip(SENSORS, counts, strict=True) if sensor is not scans.crop)


def augmented(surfaces: Surfaces, category: Tensor, draws: Draws) -> Surfaces:
    """Generated shapes vary enough by themselves, so fewer of them are warped."""
    known = category[:, None] != UNLABELLED
    return surfaces.deformed(draws, draws.uniform(0, 1) < torch.where(known, 0.6, 0.25))


def scan_each(
    surfaces: Surfaces, counts: tuple[int, ...], draws: Draws
) -> tuple[scans.Scans, Tensor]:
    """The scans, by `sensor_counts`, and (B, 1): which of them are crops."""
    results, start = [], 0
    hinted = torch.zeros_like(surfaces.spacing, dtype=torch.bool)
    for sensor, count in zip(SENSORS, counts, strict=True):
        share = slice(start, start := start + count)
        hinted[share].fill_(sensor is scans.crop)
        if count:
            results.append(sensor(surfaces.take(share), draws.resized(count)))
    return scans.Scans(*map(torch.cat, zip(*results, strict=True))), hinted
