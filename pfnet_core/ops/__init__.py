"""Batched point operations: compiled by numba on the CPU, plain torch on other devices."""

from pfnet_core.ops.device import choose_device
from pfnet_core.ops.farthest import farthest_indices, farthest_points, gather_points
from pfnet_core.ops.gridding import (
    cell_weights,
    cubic_features,
    grid_lookup,
    gridding,
    gridding_loss,
    gridding_reverse,
)
from pfnet_core.ops.nearest import (
    chamfer_distance,
    gather_neighbours,
    nearest_distances,
    nearest_indices,
    neighbour_indices,
)
from pfnet_core.ops.transport import transport_distance

__all__ = [
    "cell_weights",
    "chamfer_distance",
    "choose_device",
    "cubic_features",
    "farthest_indices",
    "farthest_points",
    "gather_neighbours",
    "gather_points",
    "grid_lookup",
    "gridding",
    "gridding_loss",
    "gridding_reverse",
    "nearest_distances",
    "nearest_indices",
    "neighbour_indices",
    "transport_distance",
]
