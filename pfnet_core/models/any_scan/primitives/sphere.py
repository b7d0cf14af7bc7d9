"""The sphere through a scan. A ball has no one axis, so its rings would leave a cap open."""

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import dot
from pfnet_core.models.any_scan.primitives.sample import SPACING, Primitive, Sample, blurs
from pfnet_core.models.local_geometry import fibonacci_sphere

_RADII = 0.5, 1.5
"""A larger one is a plate's or a dish's curve."""
_ROUNDS, _KEPT = 3, 0.85
"""A flat spot or a dent would shift the whole sphere."""


def fit_sphere(sample: Sample, guess: Points) -> Primitive | None:
    """By trimmed least squares. The scan alone decides it, and not the `guess`."""
    points = kept = sample.points
    for _ in range(_ROUNDS):
        centre = np.linalg.lstsq(np.insert(2 * kept, 3, 1, axis=1), dot(kept, kept))[0][:3]
        radius = np.linalg.norm(kept - centre, axis=1).mean()
        misses = np.abs(np.linalg.norm(points - centre, axis=1) - radius)
        kept = points[misses <= np.quantile(misses, _KEPT)]
    if not _RADII[0] < radius < _RADII[1]:
        return None
    directions = fibonacci_sphere(round(4 * np.pi * (radius / SPACING) ** 2)).numpy()
    surface = centre + radius * directions
    return Primitive(surface, misses, lambda others: blurs(others, surface))
