"""Setting a pose by hand."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Points, Pose

_UP = np.array([0.0, 1.0, 0.0])


def turned(pose: Pose, axis: ArrayLike, degrees: float) -> Pose:
    """`pose`, and then a turn about one of ShapeNet's axes."""
    turn = scipy.spatial.transform.Rotation.from_rotvec(np.multiply(axis, degrees), degrees=True)
    return Pose(turn.as_matrix() @ pose.rotation)


def levelled(pose: Pose, corners: Points, eye: ArrayLike) -> Pose:
    """`pose`, tilted so that three points (3, 3) lie level, and the side seen from `eye` is up."""
    first, second = pose.apply(corners[1:] - corners[0])
    normal = np.cross(first, second)
    if np.linalg.norm(normal) <= 0.02 * np.linalg.norm(first) * np.linalg.norm(second):
        raise PFNetError("Those three points lie in a line: choose the corners of a triangle.")
    normal *= np.copysign(1, normal @ pose.apply(eye - corners[0]))
    return stood_on(pose, pose.undo(normal))


def stood_on(pose: Pose, up: Points) -> Pose:
    """`pose`, tilted as little as makes `up` point up."""
    tilt, _ = scipy.spatial.transform.Rotation.align_vectors([_UP], [pose.apply(up)])
    return Pose(tilt.as_matrix() @ pose.rotation)
