"""What the user has taken out of a shape, and what the model is told of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfnet_core import Crop
from pfnet_core.datasets import CLOUD_SIZE, Shape
from pfnet_core.geometry import Position


@dataclass(frozen=True)
class Cut:
    position: Position = (1, 0, 0)
    on_surface: bool = False
    """Whether `position` is a point of the shape, not a viewpoint."""
    count: int = CLOUD_SIZE // 4
    part: int | None = None
    """A part that goes whole, in place of the crop."""
    hole: Position | None = None
    """Where the user has put the hole marker. None leaves it at the removed points' centroid."""
    blind: bool = False
    """Whether the marker is off, so that the model has to find the hole."""

    @property
    def percent(self) -> int:
        return round(100 * self.count / CLOUD_SIZE)

    def removes(self, shape: Shape) -> NDArray[np.bool_]:
        if self.part is not None:
            return shape.parts == self.part
        return Crop(self.position, self.count).removes(shape.points)
