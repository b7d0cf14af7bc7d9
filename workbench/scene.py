"""What the state hands to the viewer: named groups of spheres, and what their colours mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
    normals: Points
    """One that is not zero makes its sphere a surfel: a flat disc, lit as part of a surface."""
    triangles: Points | None = None
    """(T, 3, 3): a mesh that they are samples of. It takes their place in a well-drawn frame."""

    @classmethod
    def of(
        cls,
        centres: Points,
        radii: float | NDArray[np.floating],
        colours: Colours,
        normals: Points | float = 0.0,
    ) -> "Spheres":
        """From one radius and colour for all, or one each."""
        colours, normals = (np.broadcast_to(each, centres.shape) for each in (colours, normals))
        return cls(centres, np.broadcast_to(radii, len(centres)), colours, normals)

    @classmethod
    def joined(cls, groups: Sequence["Spheres"]) -> "Spheres":
        arrays = (each._arrays for each in groups or [cls.of(np.empty((0, 3)), 0, np.zeros(3))])
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.integer]) -> "Spheres":
        return Spheres(*(each[rows] for each in self._arrays))

    @property
    def _arrays(self) -> tuple[NDArray[np.floating], ...]:
        return self.centres, self.radii, self.colours, self.normals


Scene = dict[str, Spheres]
"""By layer name. A sphere of radius 0 is not drawn, but keeps the rows after it in place."""


@dataclass(frozen=True)
class Legend:
    swatches: dict[str, str] = field(default_factory=dict)
    """Colours by name."""
    title: str = ""
    """What the colours of `stops` stand for, where they are used."""
    detail: str = ""
    stops: tuple[str, ...] = ()
    ends: tuple[str, str] = ("", "")


@dataclass(frozen=True, eq=False)
class Picture:
    """One pane of the view, or one panel of a figure."""

    scene: Scene
    legend: Legend = field(default_factory=Legend)
    title: str = ""
    caption: str = ""


def rgb(colour: str) -> Colours:
    """From "#rrggbb"."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
