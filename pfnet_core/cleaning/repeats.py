"""Points that a file holds more than once, which add no density."""

import numpy as np

from pfnet_core.geometry import Indices, Points


def distinct(points: Points) -> Indices:
    """The first of each set of equal points. One number a point sorts much faster than a row."""
    keys = (points - points[0]) @ (1, np.pi, np.e)
    if np.diff(np.sort(keys)).all():  # the usual case needs no stable sort, which is slower
        return np.arange(len(points))
    return np.sort(np.unique(keys, return_index=True)[1])
