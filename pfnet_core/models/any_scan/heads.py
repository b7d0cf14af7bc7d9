"""What the network says beside its points: which way is up, the bounds, and the parts."""

import math
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from pfnet_core import ops
from pfnet_core.models.any_scan.blocks import NEIGHBOURHOOD, mlp
from pfnet_core.models.local_geometry import bounds_of, fibonacci_sphere, quadratic_terms
from pfnet_core.taxonomy import PART_NAMES

_MIN_BOUNDS_SCALE = 0.005

HEADINGS = torch.arange(72, device="cpu") * math.tau / 72
"""The turns about Y that the network chooses among."""


UPS = fibonacci_sphere(320)
"""The same for "up"."""


@cache
def lattices_on(device: torch.device) -> tuple[Tensor, Tensor]:
    """`UPS` and `HEADINGS`, copied once, since a CUDA graph cannot copy."""
    return UPS.to(device), HEADINGS.to(device)


FRONTS = torch.stack([HEADINGS.cos(), 0 * HEADINGS, -HEADINGS.sin()], dim=1)


class DirectionVotes(nn.Module):
    """Logits for directions. Each token weighs how one lies to its position and its surface.

    That holds in any pose, so it is learnt much sooner than a guess from pooled features.
    """

    directions: Tensor

    def __init__(self, width: int, directions: Tensor) -> None:
        super().__init__()
        self.weigh, self.guess = mlp(width, 64, 6), nn.Linear(width, len(directions))
        self.register_buffer("directions", directions.clone(), persistent=False)

    def forward(
        self, features: Tensor, summary: Tensor, points: Tensor, spread: Tensor, normal: Tensor
    ) -> Tensor:
        weights = self.weigh(features).float()[..., None].unbind(dim=2)
        guess = self.guess(summary).float()
        with torch.autocast(features.device.type, enabled=False):
            height, squares = points @ self.directions.T, quadratic_terms(self.directions).T
            facing, along = normal @ squares, spread @ squares
        terms = 2 * height, 2 * height**2, facing, 2 * facing**8, (1 - facing) ** 16, 2 * along**4
        votes = sum(weight * term for weight, term in zip(weights, terms, strict=True))
        return guess + 8 * torch.as_tensor(votes).mean(dim=1)


class BoundsHead(nn.Module):
    """Each face of the complete shape's bounding box, as a Laplace distribution."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = mlp(width + 12, 48, 12)

    def forward(self, overview: Tensor, cloud: Tensor, new: Tensor) -> tuple[Tensor, Tensor]:
        """Its location and its scale, each (B, 2, 3).

        Both are multiples of how far the `new` points reach beyond the box of `cloud`.
        """
        seen = bounds_of(cloud)
        beyond = bounds_of(torch.cat([cloud, new.detach()], dim=1)) - seen
        facts = torch.cat([overview, 2 * seen.flatten(1), 3 * beyond.abs().sqrt().flatten(1)], 1)
        share, scale = softplus(self.layers(facts).float() - 1).unflatten(1, (2, 2, 3)).unbind(1)
        return seen + share * beyond, _MIN_BOUNDS_SCALE + scale * (beyond.abs() + 0.05)


class PartHead(nn.Module):
    """Part logits anywhere, from the nearest tokens and seeds."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.anchor, self.offset = nn.Linear(width, hidden), nn.Linear(3, hidden)
        self.logits = mlp(hidden, hidden, len(PART_NAMES))

    def forward(self, points: Tensor, anchors: Tensor, features: Tensor) -> Tensor:
        nearest = ops.neighbour_indices(points, anchors, 3)
        offsets = (points[:, :, None] - ops.gather_neighbours(anchors, nearest)) / NEIGHBOURHOOD
        each = ops.gather_neighbours(self.anchor(features).float(), nearest) + self.offset(offsets)
        shares = (-offsets.square().sum(dim=3, keepdim=True)).softmax(dim=2)
        return self.logits((shares * each.relu()).sum(dim=2)).float()
