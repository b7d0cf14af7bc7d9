"""How a network sees a caller's coordinates: in a frame, in ShapeNet's pose, and stretched."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pfnet_core.geometry.frame import Frame
from pfnet_core.geometry.points import Points
from pfnet_core.geometry.pose import Pose
from pfnet_core.geometry.stretch import Stretch

_UNTURNED, _UNSTRETCHED = Pose(), Stretch()


@dataclass(frozen=True)
class Transform:
    frame: Frame
    pose: Pose = _UNTURNED
    stretch: Stretch = _UNSTRETCHED

    def normalise(self, points: ArrayLike) -> Points:
        return self.stretch.apply(self.pose.apply(self.frame.normalise(points)))

    def restore(self, points: ArrayLike) -> Points:
        return self.frame.restore(self.pose.undo(self.stretch.undo(np.asarray(points))))
