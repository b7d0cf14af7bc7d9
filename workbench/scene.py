"""What the state hands to the viewer: named layers of spheres."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Points

Colours = NDArray[np.floating]
"""Red, green and blue from 0 to 1, along the last axis."""


@dataclass(frozen=True, eq=False)
class Spheres:
    centres: Points
    radii: NDArray[np.floating]
    colours: Colours

    @classmethod
    def of(
        cls, centres: Points, radii: float | NDArray[np.floating], colours: Colours
    ) -> "Spheres":
        """From one radius and colour for all, or one each."""
        return cls(
            centres, np.broadcast_to(radii, len(centres)), np.broadcast_to(colours, centres.shape)
        )

    @classmethod
    def joined(cls, groups: Sequence["Spheres"]) -> "Spheres":
        return cls(
            np.concatenate([np.empty((0, 3)), *(group.centres for group in groups)]),
            np.concatenate([np.empty(0), *(group.radii for group in groups)]),
            np.concatenate([np.empty((0, 3)), *(group.colours for group in groups)]),
        )

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.integer]) -> "Spheres":
        return Spheres(self.centres[rows], self.radii[rows], self.colours[rows])


Scene = dict[str, Spheres]
"""By layer name. A sphere of radius 0 is not drawn, but keeps the rows after it in place."""


def rgb(colour: str) -> Colours:
    """From "#rrggbb"."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
