"""Points that a file holds more than once, which add no density."""

import numpy as np

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Values


def row_keys(points: Points) -> Values:
    """A number for each, which only equal points share. It sorts much faster than a row."""
    return points @ (1, np.pi, np.e)


def distinct(points: Points) -> Indices:
    """The first of each set of equal points."""
    keys = row_keys(points - points[0])
    if np.diff(np.sort(keys)).all():  # the usual case needs no stable sort, which is slower
        return np.arange(len(points))
    return np.sort(np.unique(keys, return_index=True)[1])
