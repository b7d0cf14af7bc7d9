"""New shapes from old ones. Each stays upright, and as symmetric across Z as it was."""

import numpy as np

from pfnet_core.geometry import Points

_STRETCH = 0.12
_TAPER, _BULGE, _SLIDE = 0.2, 0.12, 0.12


def stretched(points: Points, rng: np.random.Generator) -> Points:
    return np.asfortranarray(points) * rng.uniform(1 - _STRETCH, 1 + _STRETCH, 3)


def warped(points: Points, rng: np.random.Generator) -> Points:
    """Tapered and bulged along its height, with its features slid along X and Y."""
    points = np.asfortranarray(points)
    low, high = points.min(axis=0), points.max(axis=0)
    middle, reach = (low + high) / 2, np.maximum((high - low) / 2, 1e-12)
    x, y, z = ((points - middle) / reach).T
    taper, bulge, slide_x, slide_y = rng.uniform(-1, 1, 4) * (_TAPER, _BULGE, _SLIDE, _SLIDE)
    girth = 1 + taper * y + bulge * (1 - y**2)
    moved = [girth * (x + slide_x * (1 - x**2)), y + slide_y * (1 - y**2), girth * z]
    return np.array(moved).T * reach + middle
