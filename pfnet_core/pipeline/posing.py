"""Finding the rotation that stands a scan up as ShapeNet's shapes stand."""

from typing import TYPE_CHECKING

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.trial import try_at
from pfnet_core.geometry import Frame, Points, Pose, as_position
from pfnet_core.geometry.outliers import outliers
from pfnet_core.pipeline.filling import sample_rows

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

_POINTS, _NEIGHBOURS = 2048, 16
_STARTS, _ROUNDS = 24, 12
_TRIALS = ((24, 3), (6, 12))
"""Rounds of how many poses are left, and how many cuts each gets."""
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
    tilt, _ = scipy.spatial.transform.Rotation.align_vectors([_UP], [normal])
    return Pose(tilt.as_matrix() @ pose.rotation)


def suggest_pose(model: "Model", points: Points) -> Pose:
    """Square the flat faces with the axes, then take the way up in which `model` does best.

    A network completes what it has seen best, so its error tells a familiar pose from the rest.
    """
    sample = points[sample_rows(len(points), _POINTS)]
    sample = sample[~outliers(sample)]
    sample = Frame.of_complete(sample).normalise(sample)
    squared = _square_with_axes(sample)
    poses = [
        Pose(turn @ squared)
        for turn in scipy.spatial.transform.Rotation.create_group("O").as_matrix()
    ]
    directions = scipy.spatial.transform.Rotation.random(
        _TRIALS[-1][1], np.random.default_rng(0)
    ).apply(_UP)
    spots = [as_position(sample[(sample @ direction).argmax()]) for direction in directions]

    def error(pose: Pose, cuts: int) -> float:
        trials = (try_at(model, sample, spot, share=0.2, pose=pose) for spot in spots[:cuts])
        return sum(np.log(trial.accuracy + trial.completeness) for trial in trials)

    for left, cuts in _TRIALS:
        errors = [error(pose, cuts) for pose in poses[:left]]
        poses = [poses[number] for number in np.argsort(errors)]
    return poses[0]


def _square_with_axes(points: Points) -> Points:
    """The rotation that brings the most surface normals onto the axes."""
    _, near = scipy.spatial.KDTree(points).query(points, _NEIGHBOURS)
    patches = points[near] - points[near].mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(patches.mT @ patches)
    normals, flatness = axes[..., 0], (1 - spreads[:, 0] / (spreads[:, 1] + 1e-12)) ** 4
    rotations = scipy.spatial.transform.Rotation.random(
        _STARTS, np.random.default_rng(0)
    ).as_matrix()
    for power in np.repeat([3, 9, 21], _ROUNDS):
        # Each axis moves towards the normals near it, and the three are made square again.
        left, _, right = np.linalg.svd(((rotations @ normals.T) ** power * flatness) @ normals)
        rotations = left @ right
    best = rotations[(((rotations @ normals.T) ** 22).sum(axis=1) @ flatness).argmax()]
    return best * np.sign(np.linalg.det(best))
