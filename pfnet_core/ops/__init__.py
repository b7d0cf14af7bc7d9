"""Batched point operations: compiled by numba on the CPU, plain torch on other devices."""

from pfnet_core.ops.device import choose_device
from pfnet_core.ops.farthest import farthest_indices, farthest_points, gather_points
from pfnet_core.ops.nearest import chamfer_distance, nearest_distances, nearest_indices

__all__ = [
    "chamfer_distance",
    "choose_device",
    "farthest_indices",
    "farthest_points",
    "gather_points",
    "nearest_distances",
    "nearest_indices",
]
