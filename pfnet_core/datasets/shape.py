"""One shape of a data set."""

import zlib
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from pfnet_core.geometry import Frame, Indices, Points
from pfnet_core.geometry.points import rows_of

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)

CLOUD_SIZE = 2048
"""How many points the papers draw from a shape."""


@dataclass(frozen=True)
class Entry:
    """What a data set knows of a shape without reading its points."""

    id: str
    category: str
    split: Split

    @property
    def seed(self) -> int:
        """A number of the shape's own, so that its draws do not depend on its neighbours."""
        return zlib.crc32(f"{self.category}/{self.id}".encode())


@dataclass(frozen=True, eq=False)
class Shape:
    entry: Entry
    points: Points
    """(N, 3), in ShapeNet's pose."""
    parts: Indices
    """(N,) global part ids."""

    def in_unit_sphere(self) -> Points:
        return Frame.of_complete(self.points).normalise(self.points)

    def drawn(self, rng: np.random.Generator | None = None) -> "Shape":
        """The papers' cloud: `CLOUD_SIZE` points, with replacement, in the shape's unit sphere.

        Without `rng` it is the fixed draw that evaluation scores and the window shows.
        """
        rng = rng or np.random.default_rng(self.entry.seed)
        rows = rng.integers(len(self.points), size=CLOUD_SIZE)
        return Shape(self.entry, rows_of(self.in_unit_sphere(), rows), self.parts[rows])

    def draw(self, rng: np.random.Generator | None = None) -> Points:
        """The points of `drawn`."""
        return np.ascontiguousarray(self.drawn(rng).points)
