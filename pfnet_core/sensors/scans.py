"""Simulated scans: depth views, lidar sweeps, walk-arounds, holes, crops and intact shapes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core import ops
from pfnet_core.geometry import PAPER_VIEWPOINTS
from pfnet_core.sensors.depth import Camera, depth_noise, plainly_visible, scan_lines, visible
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.surfaces import SURFACE_POINTS, Surfaces

SCAN_POINTS = 2048
_MIN_COVERED, _MIN_SWEPT = 200, 64
_THINNEST_WALL = 0.027
"""The back of a thinner one is not missed."""
_FAR_AWAY = 30.0


class Scans(NamedTuple):
    points: Tensor
    """(B, SCAN_POINTS, 3), with noise. A sparse scan has repeats."""
    covered: Tensor
    """(B, SURFACE_POINTS): the part of the surface that the scan samples."""


Sensor = Callable[[Surfaces, Draws], Scans]


def depth_view(surfaces: Surfaces, draws: Draws) -> Scans:
    """One side, now and then with dropouts, or cut off by the image's edge or with the floor."""
    camera = Camera.random(draws)
    roughly = _in_range(visible(surfaces, camera, draws), surfaces.points, camera, draws)
    roughly = _worn(roughly, surfaces, draws)
    plain = roughly & (plainly_visible(surfaces, camera, draws) | draws.chance(0.25))
    plain = _if_enough(plain, _MIN_COVERED, roughly)
    covered = roughly & _beside(plain, surfaces)
    return _measured(surfaces, covered, _now_and_then_sparse(plain, draws), camera, draws)


def lidar_sweep(surfaces: Surfaces, draws: Draws) -> Scans:
    camera = Camera.random(draws)._replace(elevation=draws.uniform(0, 0.35))
    covered = _worn(visible(surfaces, camera, draws), surfaces, draws)
    swept = covered & scan_lines(surfaces.points, camera, draws)
    swept = _if_enough(swept, _MIN_SWEPT, covered)
    return _measured(surfaces, covered, _now_and_then_sparse(swept, draws, 0.5), camera, draws)


def walk_around(surfaces: Surfaces, draws: Draws) -> Scans:
    """Two or three views, which leave the underside and the hollows out."""
    camera = Camera.random(draws)
    covered = visible(surfaces, camera, draws)
    for turn, share in ((draws.uniform(0.5, 2.3), 1.0), (draws.uniform(3.2, 4.6), 0.65)):
        moved = Camera(camera.azimuth + turn, draws.uniform(0, 1), camera.distance)
        covered |= visible(surfaces, moved, draws) & draws.chance(share)
    covered = _worn(covered, surfaces, draws)
    return _measured(surfaces, covered, _now_and_then_sparse(covered, draws), camera, draws)


def holes(surfaces: Surfaces, draws: Draws) -> Scans:
    """Everything but a crop or a sliced end, and up to three round holes."""
    points = surfaces.points
    large = torch.where(draws.chance(0.2), _slice(points, draws), _crop(surfaces, draws))
    gone = _spots(points, draws)
    gone |= large & (draws.chance(0.6) | ~gone.any(dim=1, keepdim=True))
    return _sampled(surfaces, _if_enough(~gone, _MIN_COVERED, ~large), draws)


def crop(surfaces: Surfaces, draws: Draws) -> Scans:
    """Everything but one piece, to which a hint can point."""
    return _sampled(surfaces, ~_crop(surfaces, draws), draws)


def intact(surfaces: Surfaces, draws: Draws) -> Scans:
    """All of it. Now and then one side is warped, as in a completed or poorly merged scan."""
    scans = _sampled(surfaces, torch.ones_like(surfaces.parts, dtype=torch.bool), draws)
    far_side = (4 * scans.points @ draws.direction()[..., None]).clamp(0, 1)
    warp = (scans.points @ (4 * draws.normal(3, 3))).sin() + 0.5 * draws.normal(SCAN_POINTS, 3)
    amount = (draws.chance(0.35) * draws.uniform(0, 0.04))[..., None]
    return scans._replace(points=scans.points + amount * far_side * warp)


def _crop(surfaces: Surfaces, draws: Draws) -> Tensor:
    """What lies nearest to a viewpoint or to a point of the surface, or else a whole part."""
    points = surfaces.points
    viewpoint = draws.direction() * draws.uniform(1, 1.45)
    position = torch.where(draws.chance(0.5), _any_point(points, draws)[:, 0], viewpoint)
    paper, viewpoints = draws.chance(0.25), ops.constant(PAPER_VIEWPOINTS, points)
    position = torch.where(paper, viewpoints[draws.integer(len(viewpoints))[:, 0]], position)
    share = torch.where(paper, 0.25, draws.uniform(0.04, 0.5))
    distances = _squared_distances(points, position[:, None])
    near = distances < distances[:, :512].sort(dim=1).values.gather(1, (512 * share).long())
    part = _small_part(surfaces)
    return torch.where(~paper & draws.chance(0.15) & part.any(dim=1, keepdim=True), part, near)


def _small_part(surfaces: Surfaces) -> Tensor:
    """The first point's part, or nothing if that is half of the shape or hardly any of it."""
    part = surfaces.parts == surfaces.parts[:, :1]
    size = part.float().mean(dim=1, keepdim=True)
    return part & (size > 0.02) & (size < 0.5)


def _beside(measured: Tensor, surfaces: Surfaces) -> Tensor:
    """A depth test lets the back of a slab pass for seen. The distance to its front does not."""
    points = surfaces.points
    gaps = ops.nearest_distances(points, points.where(measured[..., None], _FAR_AWAY))
    return gaps < surfaces.spacing.clamp(min=_THINNEST_WALL) ** 2


def _spots(points: Tensor, draws: Draws) -> Tensor:
    gone = torch.zeros_like(points[..., 0], dtype=torch.bool)
    for _ in range(3):
        radius = draws.uniform(0.1, 0.4) * draws.chance(0.5)
        gone |= _squared_distances(points, _any_point(points, draws)) < radius**2
    return gone


def _slice(points: Tensor, draws: Draws) -> Tensor:
    heights = (draws.direction()[:, None] @ points.mT)[:, 0]
    return heights > draws.uniform(0.25, 0.9) * heights.amax(dim=1, keepdim=True)


def _in_range(covered: Tensor, points: Tensor, camera: Camera, draws: Draws) -> Tensor:
    """Now and then less its farthest points. A clean rim must not pass for a bowl's alone."""
    _, _, nearness = camera.project(points)
    some = ops.gather_points(nearness[..., None], draws.indices(covered + 1e-9, 128))[..., 0]
    limit = some.sort(dim=1).values.gather(1, 4 + draws.integer(24))
    return _if_enough(covered & ((nearness > limit) | draws.chance(0.8)), _MIN_COVERED, covered)


def _worn(covered: Tensor, surfaces: Surfaces, draws: Draws) -> Tensor:
    """Less dropouts, a dark or glass part, an end outside the image, or what the floor took."""
    points, heights = surfaces.points, surfaces.points[..., 1]
    floor = heights < heights.amin(dim=1, keepdim=True) + draws.uniform(0.02, 0.14)
    gone = _spots(points, draws) & draws.chance(0.2) | _slice(points, draws) & draws.chance(0.12)
    gone |= _small_part(surfaces) & draws.chance(0.08) | floor & draws.chance(0.25)
    return _if_enough(covered & ~gone, _MIN_COVERED, covered)


def _now_and_then_sparse(given: Tensor, draws: Draws, share: float = 0.1) -> Tensor:
    count = draws.uniform(math.log(100), math.log(1500)).exp()
    kept = draws.uniform(0, 1, SURFACE_POINTS) < count / given.sum(dim=1, keepdim=True)
    return given & (kept | ~draws.chance(share))


def _sampled(surfaces: Surfaces, covered: Tensor, draws: Draws) -> Scans:
    """As data sets have it, from the shape's own points and often clean; or as a scanner does."""
    stored = draws.chance(0.6)
    count = torch.where(draws.chance(0.5), 1450, surfaces.own).minimum(surfaces.own)
    leading = torch.arange(SURFACE_POINTS, device=covered.device) < count
    given = covered & torch.where(stored, leading, _now_and_then_sparse(covered, draws))
    return _measured(surfaces, covered, given, Camera.random(draws), draws, stored)


def _measured(
    surfaces: Surfaces,
    covered: Tensor,
    given: Tensor,
    camera: Camera,
    draws: Draws,
    clean: Tensor | bool = False,
) -> Scans:
    noisy = ~(draws.chance(0.15) | clean)
    indices = draws.indices(given + 1e-9, SCAN_POINTS)
    points = ops.gather_points(surfaces.points, indices)
    # A repeated point repeats its noise, or a sparse scan would be made of little clouds.
    repeats = indices == indices.roll(1, dims=1)
    firsts = (torch.arange(SCAN_POINTS, device=indices.device) * ~repeats).cummax(dim=1).values
    noise = ops.gather_points(depth_noise(points, camera, draws), firsts)
    return Scans(points + noisy[..., None] * noise, covered)


def _if_enough(mask: Tensor, count: int, otherwise: Tensor) -> Tensor:
    return torch.where(mask.sum(dim=1, keepdim=True) >= count, mask, otherwise)


def _any_point(points: Tensor, draws: Draws) -> Tensor:
    return ops.gather_points(points, draws.integer(SURFACE_POINTS))


def _squared_distances(points: Tensor, position: Tensor) -> Tensor:
    x, y, z = (points - position).square().unbind(dim=2)
    return x + y + z
