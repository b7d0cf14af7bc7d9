"""How input points become a network's input: the same in training, evaluation and use."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Indices, Points, Transform, as_points
from pfnet_core.geometry.outliers import outliers
from pfnet_core.geometry.points import rows_of
from pfnet_core.models.completion import MIN_POINTS
from pfnet_core.ops import farthest_indices

_MAX_CANDIDATES = 32_768
"""A larger cloud is thinned at random before farthest-point sampling, to bound the time."""


@dataclass(frozen=True)
class NetworkInput:
    cloud: Tensor
    """(size, 3) float32, in the frame, in farthest-point order."""
    hole: Tensor
    """(3,) float32, in the frame."""
    rows: Indices
    """Where `cloud` came from in the input points."""


def checked_cloud(points: ArrayLike) -> Points:
    cloud = as_points(points)
    if len(cloud) < MIN_POINTS:
        raise PFNetError(f"Completion needs at least {MIN_POINTS} points, got {len(cloud)}.")
    if (cloud == cloud[0]).all():
        raise PFNetError("All the points are the same, so there is no shape to complete.")
    return cloud


def without_outliers(cloud: Points) -> Points:
    """What a frame and a network should go by."""
    outlying = outliers(cloud)
    return cloud[~outlying] if outlying.any() else cloud


def prepare_input(
    partial: Points, hole: ArrayLike, transform: Transform, size: int, rng: np.random.Generator
) -> NetworkInput:
    """Reduce `partial` to `size` evenly spread points, repeating some if there are too few."""
    rows = np.arange(len(partial))
    if len(rows) > _MAX_CANDIDATES:
        rows = rng.choice(rows, _MAX_CANDIDATES, replace=False)
    # Into the frame first: float32 would lose a survey's millimetres.
    framed = torch.from_numpy(transform.normalise(rows_of(partial, rows))).float()
    order = np.resize(farthest_indices(framed[None], min(size, len(rows)))[0].numpy(), size)
    return NetworkInput(
        framed[order], torch.from_numpy(transform.normalise(hole)).float(), rows[order]
    )


def even_sample(points: Points, size: int, seed: int) -> Points:
    """`size` of `points` in farthest-point order, which starts again if there are too few."""
    rough, rng = Transform(Frame.of_complete(points)), np.random.default_rng(seed)
    return points[prepare_input(points, rough.frame.centre, rough, size, rng).rows]
