"""What a depth sensor sees of a surface, and how it errs."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.surfaces import Surfaces

_PIXELS = 112
_IMAGE_WIDTH = 2.3
_BACKGROUND = -9.0
_VIEWS_ALL_ROUND = 16


class Camera(NamedTuple):
    """It looks at the origin. Each field is (B, 1), and angles are in radians."""

    azimuth: Tensor
    elevation: Tensor
    distance: Tensor

    @classmethod
    def random(cls, draws: Draws) -> "Camera":
        """Mostly above the horizon, as a person holds it."""
        anywhere = draws.uniform(-0.995, 0.995).asin()
        elevation = torch.where(draws.chance(0.75), draws.uniform(-0.05, 1.05), anywhere)
        return cls(draws.uniform(0, math.tau), elevation, draws.uniform(0.45, 1.7).exp())

    @property
    def axes(self) -> Tensor:
        """(B, 3, 3): the image's right and up, and the way to the camera."""
        turn, rise = self.azimuth, self.elevation
        back = torch.cat([rise.cos() * turn.cos(), rise.sin(), rise.cos() * turn.sin()], dim=1)
        right = torch.cat([turn.sin(), torch.zeros_like(turn), -turn.cos()], dim=1)
        return torch.stack([right, torch.linalg.cross(back, right), back], dim=1)

    def project(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each (B, n): the place in the image, and how much nearer than the origin."""
        u, v, nearness = (self.axes @ points.mT).unbind(dim=1)
        zoom = self.distance / (self.distance - nearness)
        return u * zoom, v * zoom, nearness


def visible(surfaces: Surfaces, camera: Camera, draws: Draws) -> Tensor:
    """(B, n): the points that a depth buffer keeps. Some lie a little way round the outline."""
    behind, slope, gap = _depth_test(surfaces, camera)
    return behind < slope + gap * draws.uniform(0.6, 1.6)


def plainly_visible(surfaces: Surfaces, camera: Camera, draws: Draws) -> Tensor:
    """Fewer: none round the outline, and none on surface that the rays only graze."""
    behind, slope, gap = _depth_test(surfaces, camera)
    foremost = behind < 0.55 * slope + gap * draws.uniform(0.1, 0.4)
    facing = foremost & (slope < gap * draws.uniform(1.8, 3.6))
    # A thin part is all outline in so coarse a buffer, and would be lost whole.
    thin = facing.sum(dim=1, keepdim=True) < 0.75 * foremost.sum(dim=1, keepdim=True)
    return torch.where(thin, foremost, facing)


def with_enclosed(surfaces: Surfaces) -> Surfaces:
    """With the inner walls, seats and shelves marked, which CAD models have and scans lack."""
    enclosed, ones = torch.ones_like(surfaces.enclosed), torch.ones_like(surfaces.spacing)
    for view in range(_VIEWS_ALL_ROUND):
        elevation = math.asin((2 * view + 1) / _VIEWS_ALL_ROUND - 1)
        camera = Camera(ones * view * math.pi * (3 - math.sqrt(5)), ones * elevation, 6 * ones)
        behind, slope, gap = _depth_test(surfaces, camera)
        enclosed &= behind >= slope + gap
    return surfaces._replace(enclosed=enclosed)


def _depth_test(surfaces: Surfaces, camera: Camera) -> tuple[Tensor, Tensor, Tensor]:
    """How far each point is behind the buffer, the depth that its pixel spans, and its width."""
    u, v, nearness = camera.project(surfaces.points)
    # Perspective spreads the nearest points out, and the far side would show between them.
    zoom = camera.distance / (camera.distance - nearness.amax(dim=1, keepdim=True))
    pixel = (1.15 * surfaces.spacing * zoom).clamp(min=_IMAGE_WIDTH / _PIXELS)
    column, row = ((each / pixel + _PIXELS / 2).clamp(0, _PIXELS - 1).long() for each in (u, v))
    cells = row * _PIXELS + column
    buffer = nearness.new_full((len(cells), _PIXELS**2), _BACKGROUND)
    buffer = buffer.scatter_reduce(1, cells, nearness, "amax").view(-1, _PIXELS, _PIXELS)
    buffer = -_dilated(-_dilated(buffer))
    # A slanted surface spans some depth in a pixel. The gentler side's step is its slope.
    steps = [(buffer - buffer.roll(1, axis)).abs() for axis in (1, 2)]
    down, across = (step.minimum(step.roll(-1, axis)) for axis, step in enumerate(steps, 1))
    gap = (1.15 * surfaces.spacing).clamp(min=_IMAGE_WIDTH / _PIXELS)
    slope = (down + across).flatten(1).gather(1, cells).minimum(3 * gap)
    return buffer.flatten(1).gather(1, cells) - nearness, slope, gap


def scan_lines(points: Tensor, camera: Camera, draws: Draws) -> Tensor:
    """(B, n): the points that a spinning lidar's beams pass through."""
    _, height, _ = camera.project(points)
    return (height / draws.uniform(0.035, 0.14) + draws.uniform(0, 1)) % 1 < 0.35


def depth_noise(points: Tensor, camera: Camera, draws: Draws) -> Tensor:
    """(B, n, 3) offsets, mostly along the rays: jitter, a slow wave, and a few flying pixels."""
    count, ray = points.shape[1], camera.axes[:, 2:]
    jitter = draws.normal(count, 1) * ray + 0.4 * draws.normal(count, 3)
    flying = (draws.uniform(0, 1, count) < draws.uniform(0, 0.015)) & draws.chance(0.3)
    deviation = draws.uniform(0, 0.011) + 0.08 * flying
    wave = (points @ (5 * draws.normal(3, 1))).sin() * draws.uniform(0, 0.012, 1, 1)
    return deviation[..., None] * jitter + wave * ray


def _dilated(images: Tensor) -> Tensor:
    """The largest of each 3 x 3 pixels. Several times faster on a CPU than `max_pool2d`."""
    for axis in (1, 2):
        images = images.maximum(images.roll(1, axis)).maximum(images.roll(-1, axis))
    return images
