"""Point-cloud completion: give it a scan, and get back what is missing.

Importing this package does not import torch; `complete` and `load_model` do.
"""

from pfnet_core.errors import NotAnObjectError, PFNetError
from pfnet_core.formats import read_cloud, write_cloud
from pfnet_core.geometry import Cloud, Crop, Frame, Mesh, Pose
from pfnet_core.models import Completion, load_locator, load_model, load_orienter
from pfnet_core.pipeline.attributes import completed
from pfnet_core.pipeline.complete import complete
from pfnet_core.pipeline.meshing import surface_of
from pfnet_core.scans.filling import with_new_points

__all__ = [
    "Cloud",
    "Completion",
    "Crop",
    "Frame",
    "Mesh",
    "NotAnObjectError",
    "PFNetError",
    "Pose",
    "complete",
    "completed",
    "load_locator",
    "load_model",
    "load_orienter",
    "read_cloud",
    "surface_of",
    "with_new_points",
    "write_cloud",
]
