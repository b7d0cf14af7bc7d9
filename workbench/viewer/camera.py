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
_STEEPEST = math.radians(89)
_DISTANCES = (0.2, 40.0)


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

    @property
    def focal_length(self) -> float:
        return min(self.width, self.height) / 2 / math.tan(_HALF_FIELD)

    @property
    def intrinsics(self) -> Points:
        """From view space to a pixel times its depth, and that depth."""
        focal = self.focal_length
        return np.array([[focal, 0, self.width / 2], [0, focal, self.height / 2], [0, 0, 1]])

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
        return np.array(self.target) - self.distance * self.axes[2]

    def resized(self, width: float, height: float) -> "Camera":
        return replace(self, width=max(1, round(width)), height=max(1, round(height)))

    def orbited(self, right: float, down: float) -> "Camera":
        """After a drag of so many pixels. The near side of the shape follows the cursor."""
        pitch = min(max(self.pitch + down * _RADIANS_PER_PIXEL, -_STEEPEST), _STEEPEST)
        return replace(self, yaw=self.yaw + right * _RADIANS_PER_PIXEL, pitch=pitch)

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

    def project(self, points: ArrayLike) -> tuple[Points, NDArray[np.floating]]:
        """Pixels (..., 2) and depths (...). A pixel means nothing unless its depth is positive."""
        view = self.to_view(points)
        pixels = view[..., :2] / np.maximum(view[..., 2:], 1e-6) * self.focal_length
        return pixels + np.array([self.width, self.height]) / 2, view[..., 2]

    def unproject(self, pixel: Pixel, depth: float) -> Points:
        x, y = pixel[0] - self.width / 2, pixel[1] - self.height / 2
        return (
            self.eye + np.array([x, y, self.focal_length]) @ self.axes * depth / self.focal_length
        )


def best_columns(count: int, width: float, height: float) -> int:
    """For `count` panes: the arrangement that shows a shape largest, and leaves the fewest gaps."""

    def merit(columns: int) -> tuple[float, int]:
        lines = math.ceil(count / columns)
        return min(1.2 * width / columns, height / lines), -columns * lines

    return max(range(1, count + 1), key=merit)
