"""Points, meshes, frames, poses and crops, in numpy alone."""

from pfnet_core.geometry.cloud import Cloud
from pfnet_core.geometry.crop import PAPER_VIEWPOINTS, Crop
from pfnet_core.geometry.frame import Frame
from pfnet_core.geometry.mesh import Faces, Mesh
from pfnet_core.geometry.points import Indices, Points, Position, as_points, as_position
from pfnet_core.geometry.pose import Pose
from pfnet_core.geometry.stretch import Stretch
from pfnet_core.geometry.transform import Transform

__all__ = [
    "PAPER_VIEWPOINTS",
    "Cloud",
    "Crop",
    "Faces",
    "Frame",
    "Indices",
    "Mesh",
    "Points",
    "Pose",
    "Position",
    "Stretch",
    "Transform",
    "as_points",
    "as_position",
]
