"""What the user has taken out of a shape, and what the model is told of it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pfnet_core import Crop
from pfnet_core.datasets import CLOUD_SIZE, Shape
from pfnet_core.geometry import Position, as_position
from pfnet_core.models import MIN_POINTS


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

    def carried_to(self, shape: Shape) -> "Cut":
        """The same cut in another shape, as nearly as that allows."""
        cut = replace(self, hole=None)
        if cut.part is not None and not can_remove(cut.part, shape):
            cut = replace(cut, part=None)
        if cut.on_surface:
            (nearest,) = Crop(cut.position, 1).removed_indices(shape.points)
            cut = replace(cut, position=as_position(shape.points[nearest]))
        return cut


def can_remove(part: int, shape: Shape) -> bool:
    return MIN_POINTS <= int((shape.parts != part).sum()) < len(shape.parts)
