"""The tightest box around a scan."""

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Mask, Values, dot, principal_axes, tangents
from pfnet_core.models.any_scan.primitives.sample import (
    Primitive,
    Sample,
    blurs,
    hidden_face,
    steps,
)

_SEEDS = 128
_TURNS = np.radians(np.arange(0, 90, 0.5))
_FACING, _SKIN, _MIN_FACE = 0.9, 0.06, 0.04
_MIN_DEPTH = 0.2
"""A shallower scan shows one face alone, or a plate."""


def fit_box(sample: Sample, guess: Points) -> Primitive | None:
    """None unless the scan shows two faces, and the `guess` all the others."""
    axes = _axes(sample)
    local, facing = sample.points @ axes.T, np.abs(sample.normals @ axes.T) > _FACING
    guessed, (low, high) = guess @ axes.T, np.quantile(local, (0.002, 0.998), axis=0)
    if (high - low).min() < _MIN_DEPTH:
        return None
    inner = np.abs(guessed - (low + high) / 2) < 0.4 * (high - low)
    faces = []
    for axis in range(3):
        between = np.delete(inner, axis, axis=1).all(axis=1)
        heights, inside = local[:, axis], guessed[between, axis]
        faces += [_face(sign * heights, facing[:, axis], sign * inside) for sign in (-1, 1)]
    if None in faces:
        return None
    low, high = (np.array(faces, float).reshape(3, 2) * (-1, 1)).T
    outside = np.maximum(low - local, local - high)
    misses = np.linalg.norm(outside.clip(min=0), axis=1) - outside.max(axis=1).clip(max=0)
    grid = np.stack(np.meshgrid(*map(steps, low, high), indexing="ij"), axis=-1).reshape(-1, 3)
    surface = grid[((grid == low) | (grid == high)).any(axis=1)] @ axes
    return Primitive(surface, misses, lambda points: blurs(points, surface))


def _axes(sample: Sample) -> Points:
    """As rows: the largest face's normal, and the sides of the least rectangle around it."""
    points, _, normals, flatness = sample
    alike = np.abs(normals[:_SEEDS] @ normals.T) > 0.98
    alike &= np.abs(normals[:_SEEDS] @ points.T - dot(normals, points)[:_SEEDS, None]) < _SKIN
    on_face = alike[(alike @ flatness).argmax()]
    for tolerance in (0.03, 0.02, 0.02):
        normal = principal_axes(points[on_face])[1][:, 0]
        gaps = np.abs(points @ normal - np.median(points[on_face] @ normal))
        on_face = gaps <= max(tolerance, gaps.min())
    first, second = tangents(normal)
    cos, sin = np.cos(_TURNS)[:, None], np.sin(_TURNS)[:, None]
    sides = np.stack([cos * first + sin * second, cos * second - sin * first], axis=1)
    areas = np.ptp(sides @ points.T, axis=2).prod(axis=1)
    return np.concatenate([normal[None], sides[areas.argmin()]])


def _face(heights: Values, facing: Mask, guessed: Values) -> float | None:
    """The height of the topmost face: as measured, or else where the walls around it end."""
    end = float(np.quantile(heights, 0.998))
    if (on_face := facing & (heights > end - _SKIN)).mean() > _MIN_FACE:
        return float(np.median(heights[on_face]))
    return hidden_face(end, guessed)
