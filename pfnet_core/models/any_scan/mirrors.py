"""The scan's own mirror images, where the network's guess bears them out.

A guess is a blur, but it shows where the planes lie, and measured points reflect sharply.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.geometry import Points
from pfnet_core.ops.symmetry import candidate_normals, closest, refit_planes, reflect

_DIRECTIONS, _FINALISTS, _SAME_PLANE = 96, 4, 0.97
_ROUGH_TOLERANCES = 0.25, 0.18, 0.12, 0.1, 0.08
_FINE_TOLERANCES = torch.linspace(0.08, 0.03, 24, device="cpu").tolist()
"""Many, since a plane slides only slowly along a flat top."""
_ROUGH_POINTS, _FINE_PROBES = 512, 1024
_FEW_PROBES, _THOROUGH_STEPS = 256, 3
_GUESS_TRUST = 0.4
_USELESS, _PERFECT = 0.45, 0.85
"""The overlap of a plane that is no symmetry, and of a true one, given sampling and noise."""


class Mirror(NamedTuple):
    image: Points
    quality: float
    """From 0 to 1."""


def find_mirrors(scan: Points, guess: Points) -> list[Mirror]:
    """Up to four, for `scan` in farthest-point order, and a `guess` at the rest of the object."""
    measured = torch.from_numpy(scan).float()
    whole = torch.cat([measured, torch.from_numpy(guess).float()])
    trust = torch.where(torch.arange(len(whole)) < len(scan), 1, _GUESS_TRUST)
    planes, probes = _rough_planes(whole), measured[:_FINE_PROBES]
    for tolerance in _FINE_TOLERANCES:
        some = probes if tolerance in _FINE_TOLERANCES[-_THOROUGH_STEPS:] else probes[:_FEW_PROBES]
        planes = refit_planes(planes, some, whole, tolerance, trust)
    qualities = (_overlap(planes, probes, whole, 0.04) - _USELESS) / (_PERFECT - _USELESS)
    return [
        Mirror(image.double().numpy(), min(quality, 1.0))
        for image, quality in zip(reflect(planes, measured), qualities.tolist(), strict=True)
        if quality > 0
    ]


def _rough_planes(whole: Tensor) -> Tensor:
    even = ops.farthest_points(whole[None], _ROUGH_POINTS)[0]
    normals = candidate_normals(even, _DIRECTIONS)
    planes = torch.cat([normals, normals @ even.mean(dim=0)[:, None]], dim=1)
    for tolerance in _ROUGH_TOLERANCES:
        planes = refit_planes(planes, even[: _ROUGH_POINTS // 4], even, tolerance)
    overlaps = _overlap(planes, even[: _ROUGH_POINTS // 2], whole, 0.06)
    ranked, distinct = planes[overlaps.argsort(descending=True)], list[Tensor]()
    while len(ranked) and len(distinct) < _FINALISTS:
        distinct.append(ranked[0])
        ranked = ranked[(ranked[:, :3] @ ranked[0, :3]).abs() < _SAME_PLANE]
    return torch.stack(distinct)


def _overlap(planes: Tensor, probes: Tensor, cloud: Tensor, tolerance: float) -> Tensor:
    reflected = reflect(planes, probes)
    gaps = (reflected - cloud[closest(reflected, cloud)]).norm(dim=2)
    return (-(gaps / tolerance).square()).exp().mean(dim=1)
