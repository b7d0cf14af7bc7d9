"""The networks, and the one call that runs any of them on a caller's points.

Only `load_model` and the modules that define networks import torch.
"""

from pfnet_core.models.completion import MIN_POINTS, Completion, HoleEstimate
from pfnet_core.models.loading import (
    DEFAULT_MODEL,
    SCAN_MODEL,
    load_locator,
    load_model,
    load_orienter,
)

__all__ = [
    "DEFAULT_MODEL",
    "MIN_POINTS",
    "SCAN_MODEL",
    "Completion",
    "HoleEstimate",
    "load_locator",
    "load_model",
    "load_orienter",
]
