"""How a network sees a caller's coordinates: in a frame, and turned to ShapeNet's pose."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from pfnet_core.geometry.frame import Frame
from pfnet_core.geometry.points import Points
from pfnet_core.geometry.pose import Pose

_UNTURNED = Pose()


@dataclass(frozen=True)
class Transform:
    frame: Frame
    pose: Pose = _UNTURNED

    def normalise(self, points: ArrayLike) -> Points:
        return self.pose.apply(self.frame.normalise(points))

    def restore(self, points: ArrayLike) -> Points:
        return self.frame.restore(self.pose.undo(points))
