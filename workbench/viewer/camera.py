"""A camera that orbits a target, with Y up."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfnet_core.geometry import Points, Position, as_position

Pixel = tuple[float, float]

_HALF_FIELD = math.radians(15)
"""Across the picture's shorter side."""
_RADIANS_PER_PIXEL = 0.008
_STEEPEST, _THREE_QUARTER_VIEW = math.radians(89), math.radians(55)
_DISTANCES = (0.2, 40.0)
_CLEAR_OF_THE_SCENE, _FAR_AWAY = 6.0, 1e5


@dataclass(frozen=True)
class Camera:
    """View space has x right, y down and z ahead. Pixels count from the top left corner."""

    width: int = 1
    height: int = 1
    yaw: float = math.radians(48)
    """From +X towards +Z."""
    pitch: float = math.radians(24)
    distance: float = 5.0
    target: Position = (0.0, 0.0, 0.0)
    orthographic: bool = False
    """Then everything is as large as it would be at the target."""

    @property
    def focal_length(self) -> float:
        return min(self.width, self.height) / 2 / math.tan(_HALF_FIELD)

    @property
    def target_depth(self) -> float:
        return max(self.distance, _CLEAR_OF_THE_SCENE) if self.orthographic else self.distance

    @property
    def pinhole(self) -> tuple[Points, Points]:
        """An eye, and rows that turn an offset from it into a pixel times its depth, and that."""
        depth = _FAR_AWAY if self.orthographic else self.distance
        focal = self.focal_length * depth / self.distance
        intrinsics = [[focal, 0, self.width / 2], [0, focal, self.height / 2], [0, 0, 1]]
        return np.array(self.target) - depth * self.axes[2], np.array(intrinsics) @ self.axes

    @property
    def axes(self) -> Points:
        """Rows: right, down and ahead, in the world."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        level, rise = math.cos(self.pitch), math.sin(self.pitch)
        return np.array(
            [[sin, 0, -cos], [rise * cos, -level, rise * sin], [-level * cos, -rise, -level * sin]]
        )

    @property
    def eye(self) -> Points:
        return np.array(self.target) - self.target_depth * self.axes[2]

    def resized(self, width: float, height: float) -> "Camera":
        return replace(self, width=max(1, round(width)), height=max(1, round(height)))

    def orbited(self, right: float, down: float) -> "Camera":
        """After a drag of so many pixels. The near side of the shape follows the cursor."""
        pitch = min(max(self.pitch + down * _RADIANS_PER_PIXEL, -_STEEPEST), _STEEPEST)
        return replace(self, yaw=self.yaw + right * _RADIANS_PER_PIXEL, pitch=pitch)

    def looking_from(self, direction: Points) -> "Camera":
        x, y, z = direction
        pitch = float(np.clip(math.atan2(y, math.hypot(x, z)), -_STEEPEST, _STEEPEST))
        return replace(self, yaw=math.atan2(z, x), pitch=pitch)

    def showing_both(self, front: Points) -> "Camera":
        """After the quarter turns that best show a side that faces `front`, and some behind it."""
        yaws = self.yaw + np.arange(4) * math.pi / 2
        aside = np.arccos(np.cos(yaws - math.atan2(front[2], front[0])))
        return replace(self, yaw=float(yaws[np.abs(aside - _THREE_QUARTER_VIEW).argmin()]))

    def panned(self, right: float, down: float) -> "Camera":
        shift = np.array([right, down, 0]) @ self.axes * self.distance / self.focal_length
        return replace(self, target=as_position(self.target - shift))

    def zoomed(self, factor: float) -> "Camera":
        return replace(self, distance=float(np.clip(self.distance / factor, *_DISTANCES)))

    def framing(self, points: Points, margin: float = 1.1) -> "Camera":
        """From the same direction, with `points` in view however it is then orbited."""
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        radius = margin * float(np.linalg.norm(points - centre, axis=1).max())
        return replace(self, target=as_position(centre), distance=radius / math.sin(_HALF_FIELD))

    def to_view(self, points: ArrayLike) -> Points:
        return (np.asarray(points) - self.eye) @ self.axes.T

    def scales(self, depths: ArrayLike) -> NDArray[np.floating]:
        """Pixels to a unit of length, at each depth."""
        at = np.full_like(depths, self.distance, float) if self.orthographic else depths
        return self.focal_length / np.maximum(at, 1e-6)

    def project(self, points: ArrayLike) -> tuple[Points, NDArray[np.floating]]:
        """Pixels (..., 2) and depths (...). A pixel means nothing unless its depth is positive."""
        view = self.to_view(points)
        pixels = view[..., :2] * self.scales(view[..., 2:])
        return pixels + np.array([self.width, self.height]) / 2, view[..., 2]

    def unproject(self, pixels: ArrayLike, depths: ArrayLike) -> Points:
        ahead = np.asarray(depths, float)[..., None]
        across = (pixels - np.array([self.width, self.height]) / 2) / self.scales(ahead)
        return self.eye + np.concatenate([across, ahead], axis=-1) @ self.axes


def best_columns(count: int, width: float, height: float) -> int:
    """For `count` panes: the arrangement that shows a shape largest, and leaves the fewest gaps."""

    def merit(columns: int) -> tuple[float, int]:
        lines = math.ceil(count / columns)
        return min(1.2 * width / columns, height / lines), -columns * lines

    return max(range(1, count + 1), key=merit)
