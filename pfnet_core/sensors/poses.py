"""The poses that scans come in."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core.sensors.draws import Draws

_QUARTER = math.pi / 2
_SQUARE, _UPRIGHT, _ON_A_SIDE = 0.56, 0.65, 0.84
"""Where each kind of pose ends, of a lot from 0 to 1. The rest are turned anyhow."""


class Poses(NamedTuple):
    rotation: Tensor
    """(B, 3, 3): from ShapeNet's axes."""
    heading: Tensor
    """(B, 1): the turn about Y, in radians, that comes before any tilt."""
    upright: Tensor
    """(B, 1): whether `heading` holds, with a tilt small enough for it to mean something."""

    @classmethod
    def random(cls, draws: Draws) -> "Poses":
        """Mostly nearly square with the axes, as a scan is once it has been stood up."""
        lot = draws.uniform(0, 1)
        x, y, z = torch.eye(3, device=lot.device)
        wobble = draws.uniform(0, 0.09) * draws.chance(0.85)
        on_a_side = (lot >= _UPRIGHT) & (lot < _ON_A_SIDE)
        quarters = draws.integer(4) * (draws.chance(0.45) | on_a_side)
        squared = _QUARTER * quarters + 1.3 * wobble * draws.normal()
        heading = torch.where((lot < _SQUARE) | on_a_side, squared, draws.uniform(0, math.tau))
        lean = draws.normal(3) * (x + z) * torch.where(lot < _SQUARE, wobble, 0.13)
        side = torch.where(draws.chance(0.5), x, z) * _QUARTER * (1 + draws.integer(3))
        around = draws.uniform(0, math.tau)
        anyhow = (around.cos() * x + around.sin() * z) * draws.uniform(-1, 1).acos()
        tilt = torch.where(on_a_side, side + wobble * draws.normal(3), anyhow)
        tilt = torch.where(lot < _UPRIGHT, lean, tilt)
        return cls(_rotation(tilt) @ _rotation(heading * y), heading, lot < _UPRIGHT)

    def with_found(self, rows: Tensor, found: Tensor, draws: Draws) -> "Poses":
        """With the rotations `found` in those `rows`, each after any quarter turn about Y."""
        y = torch.eye(3, device=found.device)[1]
        turned = _rotation(_QUARTER * draws.resized(len(rows)).integer(4) * y) @ found
        rotation = self.rotation.index_copy(0, rows, turned)
        return self._replace(rotation=rotation, upright=self.upright.index_fill(0, rows, False))


def _rotation(vectors: Tensor) -> Tensor:
    """(B, 3, 3) from axis times angle, by Rodrigues' formula."""
    angle = vectors.norm(dim=1).clamp(min=1e-8)[:, None, None]
    x, y, z = vectors.unbind(dim=1)
    cross = torch.stack([0 * x, -z, y, z, 0 * x, -x, -y, x, 0 * x], dim=1).view(-1, 3, 3) / angle
    identity = torch.eye(3, device=vectors.device)
    return identity + angle.sin() * cross + (1 - angle.cos()) * cross @ cross
