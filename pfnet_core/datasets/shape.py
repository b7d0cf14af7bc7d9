"""One shape of a data set."""

import zlib
from collections.abc import Callable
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


class DeferredShape(Shape):
    """One that holds no points, and reads them whenever they are asked for."""

    _read: Callable[[], Shape]

    def __init__(self, entry: Entry, read: Callable[[], Shape]) -> None:
        vars(self).update(entry=entry, _read=read)

    @property
    def points(self) -> Points:
        return self._read().points

    @property
    def parts(self) -> Indices:
        return self._read().parts
