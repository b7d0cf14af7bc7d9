"""Finding the few points that would ruin a frame."""

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry.points import Points

_JUMP = 1.5
_POINTS_PER_OUTLIER = 500
_MIN_PADDING = 8


def is_padding(points: Points) -> NDArray[np.bool_]:
    """(N,): true for rows of zeros that stand for no point."""
    zeros = ~points.any(axis=1)
    return zeros & (_MIN_PADDING <= zeros.sum() < len(points))


def outliers(points: Points) -> NDArray[np.bool_]:
    """(N,): true for rows of zeros used as padding, and for a few points far beyond the rest."""
    padding = is_padding(points)
    squares = sum((axis - np.median(axis[~padding])) ** 2 for axis in points.T)
    distances = np.sqrt(np.where(padding, 0, squares))
    suspects = min(max(3, len(points) // _POINTS_PER_OUTLIER), len(points) - 1)
    farthest = np.sort(np.partition(distances, -suspects - 1)[-suspects - 1 :])
    before_jumps = farthest[:-1][(farthest[1:] > _JUMP * farthest[:-1]) & (farthest[:-1] > 0)]
    return padding | (distances > before_jumps.min(initial=np.inf))
