"""The sphere through a scan. A ball has no one axis, so its rings would leave a cap open."""

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import dot
from pfnet_core.models.any_scan.primitives.sample import SPACING, Primitive, Sample, blurs
from pfnet_core.models.local_geometry import fibonacci_sphere

_RADII = 0.5, 1.5
"""A larger one is a plate's or a dish's curve."""


def fit_sphere(sample: Sample, guess: Points) -> Primitive | None:
    """By linear least squares. The scan alone decides it, and not the `guess`."""
    points = sample.points
    fit = np.linalg.lstsq(np.insert(2 * points, 3, 1, axis=1), dot(points, points))[0]
    distances = np.linalg.norm(points - fit[:3], axis=1)
    if not _RADII[0] < (radius := distances.mean()) < _RADII[1]:
        return None
    directions = fibonacci_sphere(round(4 * np.pi * (radius / SPACING) ** 2)).numpy()
    surface = fit[:3] + radius * directions
    return Primitive(surface, np.abs(distances - radius), lambda others: blurs(others, surface))
