"""Array types, and the checks that turn a caller's values into them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfnet_core.errors import NotFiniteError, PFNetError

Points = NDArray[np.floating]
Indices = NDArray[np.integer]
Position = tuple[float, float, float]


def as_points(values: ArrayLike) -> Points:
    """`values` as (N, 3) finite float64."""
    points = _as_finite(values, "points")
    if points.ndim != 2 or points.shape[1] != 3:
        raise PFNetError(f"Expected points of shape (N, 3), got {points.shape}.")
    return points


def rows_of(points: Points, rows: Indices) -> Points:
    """`points[rows]`, stored column by column: numpy's sums on it are several times faster."""
    return points.T.take(rows, axis=1).T


def as_position(values: ArrayLike, name: str = "position") -> Position:
    """`values` as three finite floats."""
    position = _as_finite(values, name)
    if position.shape != (3,):
        raise PFNetError(f"Expected {name} of shape (3,), got {position.shape}.")
    x, y, z = position.tolist()
    return x, y, z


def _as_finite(values: ArrayLike, name: str) -> Points:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise PFNetError(f"Expected {name} as an array of numbers ({error}).") from error
    if not np.isfinite(array).all():
        raise NotFiniteError(f"Expected {name} to be finite, but found NaN or infinity.")
    return array
