"""Batched point operations: numba on the CPU, Triton on CUDA, and plain torch elsewhere."""

from pfnet_core.ops.device import choose_device, has_bfloat16, one_thread
from pfnet_core.ops.farthest import farthest_indices, farthest_points, gather_points
from pfnet_core.ops.graphs import Replayed, constant, sent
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
    "Replayed",
    "cell_weights",
    "chamfer_distance",
    "choose_device",
    "constant",
    "cubic_features",
    "farthest_indices",
    "farthest_points",
    "gather_neighbours",
    "gather_points",
    "grid_lookup",
    "gridding",
    "gridding_loss",
    "gridding_reverse",
    "has_bfloat16",
    "nearest_distances",
    "nearest_indices",
    "neighbour_indices",
    "one_thread",
    "sent",
    "transport_distance",
]
