"""Complete shapes, dense enough that their near side hides their far side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.datasets import Shape
from pfnet_core.sensors.draws import Draws

SURFACE_POINTS = 8192
_AREA_PROBES, _AREA_NEIGHBOURS = 128, 8
_SPARSE = 1500
"""A shape with fewer points has wider gaps, so the added ones reach farther."""


class Surfaces(NamedTuple):
    points: Tensor
    """(B, SURFACE_POINTS, 3): a shape's own points in random order, then others between them."""
    parts: Tensor
    """(B, SURFACE_POINTS)."""
    own: Tensor
    """(B, 1): how many of the points are the shape's own."""
    spacing: Tensor
    """(B, 1): the side of the square of surface that a point stands for."""
    enclosed: Tensor
    """(B, SURFACE_POINTS): what no sensor outside can see. `depth.with_enclosed` finds it."""

    @classmethod
    def of(cls, shape: Shape) -> "Surfaces":
        """A batch of one, in its unit sphere. A shape always gives the same."""
        rng = np.random.default_rng(shape.entry.seed)
        order = rng.permutation(len(shape.points))[:SURFACE_POINTS]
        cloud = torch.from_numpy(shape.in_unit_sphere()[order]).float().contiguous()
        own = len(order)
        probes = cloud[None, :_AREA_PROBES]
        rim = ops.neighbour_indices(probes, cloud[None], _AREA_NEIGHBOURS + 1)[0, :, -1]
        area = torch.pi * (cloud[rim] - probes[0]).square().sum(1).mean() * own / _AREA_NEIGHBOURS
        origins = torch.arange(SURFACE_POINTS) % own
        added = _between_neighbours(cloud, origins[own:], rng) if own < len(origins) else cloud[:0]
        # Added points lie near their origins, so they cover less than as many random ones would.
        spacing = (area / min(3.2 * own, SURFACE_POINTS)).sqrt()
        parts = torch.from_numpy(shape.parts[order].astype(np.uint8))[origins]
        points = torch.cat([cloud, added])
        enclosed = torch.zeros(1, SURFACE_POINTS, dtype=torch.bool)
        return cls(points[None], parts[None], torch.tensor([[own]]), spacing.view(1, 1), enclosed)

    @classmethod
    def joined(cls, batches: Sequence["Surfaces"], device: torch.device) -> "Surfaces":
        return cls(*(ops.sent(torch.cat(each), device) for each in zip(*batches, strict=True)))

    def take(self, indices: Tensor | slice) -> "Surfaces":
        return Surfaces(*(each[indices] for each in self))

    def deformed(self, draws: Draws, warped: Tensor) -> "Surfaces":
        """Mirrored, and where `warped` (B, 1) stretched, tapered, bulged or dented."""
        planes = self.points.mT.contiguous()
        low, high = planes.amin(dim=2, keepdim=True), planes.amax(dim=2, keepdim=True)
        reach = ((high - low) / 2).clamp(min=1e-4)
        x, y, z = ((planes - (low + high) / 2) / reach).unbind(dim=1)
        taper, bulge, slide = (warped * draws.uniform(-0.15, 0.15) for _ in range(3))
        middle = 1 - y * y
        girth = 1 + taper * y + 0.7 * bulge * middle
        side = draws.uniform(-1, 1).sign()
        stretch = 1 + warped * draws.uniform(-0.2, 0.2, 3)
        planes = torch.stack([girth * x, y + slide * middle, girth * z * side], dim=1)
        planes = planes * (reach * stretch[..., None])
        waves = ((2 * draws.normal(3, 3)) @ planes + draws.uniform(0, 6.3, 3, 1)).sin()
        dents = warped * draws.chance(0.2) * draws.uniform(0, 0.05)  # or all would be symmetric
        planes = planes + (dents[..., None] * draws.normal(3, 3)) @ waves
        planes = planes - planes.mean(dim=2, keepdim=True)
        radius = planes.square().sum(dim=1).amax(dim=1).sqrt()[:, None, None]
        return self._replace(points=(planes / radius).mT.contiguous())


def _between_neighbours(cloud: Tensor, origins: Tensor, rng: np.random.Generator) -> Tensor:
    count, reach = (11, 0.55) if len(cloud) < _SPARSE else (7, 0.42)
    neighbours = ops.neighbour_indices(cloud[None], cloud[None], count + 1)[0]
    choices = torch.from_numpy(rng.integers(1, count + 1, (len(origins), 2)))
    steps = torch.from_numpy(rng.uniform(0, reach, (len(origins), 2, 1))).float()
    starts = cloud[origins]
    ends = cloud[neighbours[origins[:, None], choices]]
    return starts + (steps * (ends - starts[:, None])).sum(dim=1)
