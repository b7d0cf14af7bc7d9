"""The rotation from a caller's axes into ShapeNet's: Y up, facing +X."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pfnet_core.errors import PFNetError
from pfnet_core.geometry.points import Points

_TO_Y_UP = {
    "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
}


@dataclass(frozen=True, eq=False)
class Pose:
    rotation: Points = field(default_factory=lambda: np.eye(3))
    """(3, 3); `rotation @ p` is the caller's point p in ShapeNet's axes."""

    def __post_init__(self) -> None:
        rotation = np.array(self.rotation, dtype=np.float64)
        if rotation.shape != (3, 3) or not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-6):
            raise PFNetError("A pose needs an orthonormal matrix of shape (3, 3).")
        object.__setattr__(self, "rotation", rotation)

    @classmethod
    def with_up(cls, axis: str) -> "Pose":
        """The pose of a cloud whose up axis is "x", "y" or "z"."""
        if axis.lower() not in _TO_Y_UP:
            raise PFNetError(f"The up axis is x, y or z, not {axis!r}.")
        return cls(np.array(_TO_Y_UP[axis.lower()]))

    def apply(self, points: ArrayLike) -> Points:
        return np.asarray(points) @ self.rotation.T

    def undo(self, points: ArrayLike) -> Points:
        return np.asarray(points) @ self.rotation
