"""Points with whatever else their file said about them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry.fields import Fields, colours_of, generated_in, taken
from pfnet_core.geometry.mesh import Faces, Mesh
from pfnet_core.geometry.points import Indices, Points, Position


@dataclass(frozen=True, eq=False)
class Extra:
    """Something else that a file held, such as its comments, which only its own format can keep."""

    label: str
    """What to call it when it is left behind; empty if that is no loss."""
    format: str | None = None
    """The module that writes it, if any does."""
    value: Any = None
    by_row: bool = False
    """Whether it refers to the file's rows, and so is void once they are cropped or moved."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A file's rows, for writing them back in their places while the points read are intact."""

    count: int
    checksum: int
    """Of the `count` points, or vertices, that were read."""
    gap_rows: Indices
    gaps: "Cloud"
    """The rows that are not finite."""
    stray_faces: Faces | None = None


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Points
    """(N, 3) float64, in the file's coordinates. Of a mesh, they are samples of its faces."""
    fields: Fields = field(default_factory=dict)
    """A value a point, by name. Colours and normals are always named as `COLOUR` and `NORMAL`."""
    dropped: int = 0
    """How many of the file's points were not finite."""
    from_mesh: bool = False
    mesh: Mesh | None = None
    """The surface that the points stand for, and that is written in their place."""
    sensors: tuple[Position, ...] = ()
    """Where it was scanned from, if the file says. Of several, the field `scan` says which."""
    up: Literal["x", "y", "z"] | None = None
    """The axis that points up by its format's convention, which a converted file may not follow."""
    path: Path | None = None
    """The file that it was read from."""
    notes: tuple[str, ...] = ()
    """Sentences for the user, on what was in doubt when it was read."""
    typed: Fields = field(default_factory=dict)
    """A table's numbers as they were typed, such as 007 or 1.10, by field."""
    extras: tuple[Extra, ...] = ()
    layout: Layout | None = None

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Indices | NDArray[np.bool_] | slice) -> "Cloud":
        """Some of the points, which no longer stand for a mesh."""
        fields, typed = taken(self.fields, rows), taken(self.typed, rows)
        return replace(self, points=self.points[rows], fields=fields, typed=typed, mesh=None)

    @property
    def sensor(self) -> Position | None:
        """The one place from which all of it was seen, if that is known."""
        return self.sensors[0] if len(set(self.sensors)) == 1 else None

    @property
    def generated(self) -> NDArray[np.bool_]:
        """(N,): true for the points that a completion added, in a cloud that has been saved so."""
        return generated_in(self.fields, len(self))

    @property
    def colours(self) -> NDArray[np.floating] | None:
        """(N, 3) from 0 to 1, whether the file has fractions, 8 bits or 16."""
        return colours_of(self.fields)

    def extras_of(self, format: str) -> list[Any]:
        return [extra.value for extra in self.extras if extra.format == format]

    def renamed(self, names: dict[str, str]) -> "Cloud":
        """With other names for some fields."""

        def renamed(fields: Fields) -> Fields:
            return {names.get(name, name): values for name, values in fields.items()}

        return replace(
            self,
            fields=renamed(self.fields),
            typed=renamed(self.typed),
            mesh=self.mesh and replace(self.mesh, fields=renamed(self.mesh.fields)),
            layout=self.layout and replace(self.layout, gaps=self.layout.gaps.renamed(names)),
        )
