"""Points with whatever else their file said about them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry.points import Indices, Points

Fields = dict[str, NDArray[Any]]

COLOUR = ("red", "green", "blue")
NORMAL = ("nx", "ny", "nz")


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Points
    """(N, 3) float64, in the file's coordinates."""
    fields: Fields = field(default_factory=dict)
    """A value a point, by name. Colours and normals are always named as `COLOUR` and `NORMAL`."""
    dropped: int = 0
    """How many of the file's points were not finite."""
    from_mesh: bool = False
    las_header: Any = None
    """A LAS file's scale, offset and coordinate system, for writing it again."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Indices | NDArray[np.bool_] | slice) -> "Cloud":
        fields = {name: values[rows] for name, values in self.fields.items()}
        return replace(self, points=self.points[rows], fields=fields)

    @property
    def generated(self) -> NDArray[np.bool_]:
        """(N,): true for the points that a completion added, in a cloud that has been saved so."""
        ours = "generated" in self.fields and "part" in self.fields
        return self.fields["generated"] == 1 if ours else np.zeros(len(self), bool)

    @property
    def colours(self) -> NDArray[np.floating] | None:
        """(N, 3) from 0 to 1, whether the file has fractions, 8 bits or 16."""
        if not all(
            name in self.fields and self.fields[name].dtype.kind in "iuf" for name in COLOUR
        ):
            return None
        colours = np.nan_to_num(np.column_stack([self.fields[name] for name in COLOUR]))
        brightest = colours.max(initial=0)
        return np.clip(
            colours / (1 if brightest <= 1 else 255 if brightest <= 255 else 65535), 0, 1
        )
