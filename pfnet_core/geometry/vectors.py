"""Arithmetic on arrays of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry.points import Indices, Points

Values = NDArray[np.floating]
Mask = NDArray[np.bool_]


def principal_axes(patches: Points) -> tuple[Values, Points]:
    """For `patches` (..., k, 3): three standard deviations, rising, and their axes as columns."""
    # Several times faster than `mean`, which steps through three numbers at a time.
    around = patches - np.einsum("...kx->...x", patches)[..., None, :] / patches.shape[-2]
    variances, axes = np.linalg.eigh(around.mT @ around / patches.shape[-2])
    return np.sqrt(variances.clip(min=0)), axes


def tangents(normals: Points) -> tuple[Points, Points]:
    """Two unit vectors that make a right-handed frame with each of `normals` (..., 3)."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=-1)]))
    return first, np.cross(normals, first)


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def dot(first: Points, second: Points) -> Values:
    return np.einsum("...x,...x->...", first, second)


def means_by(groups: Indices, values: NDArray[Any]) -> Values:
    """The mean of `values` (N, d) in each group, numbered from 0."""
    sums = np.column_stack([np.bincount(groups, column) for column in values.T])
    return sums / np.bincount(groups)[:, None]
