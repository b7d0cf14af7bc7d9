"""Point-cloud completion: load a model, give it points, get the missing region back.

Importing this package does not import torch; `load_model` does.
"""

from pfnet_core.errors import PFNetError
from pfnet_core.formats import read_cloud, write_cloud
from pfnet_core.geometry import Cloud, Crop, Frame, Pose
from pfnet_core.models import Completion, load_locator, load_model
from pfnet_core.pipeline.filling import with_new_points

__all__ = [
    "Cloud",
    "Completion",
    "Crop",
    "Frame",
    "PFNetError",
    "Pose",
    "load_locator",
    "load_model",
    "read_cloud",
    "with_new_points",
    "write_cloud",
]
