"""Layers of points, meshes and vectors, and the named quantities that colour them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Indices, Points
from pfnet_core.taxonomy import PART_NAMES, UNLABELLED
from workbench.scene import Colours, Legend
from workbench.state import palette

INPUT, MISSING, ACCEPTED, TRUTH, RESULT = "input", "missing", "accepted", "truth", "result"
FLOOR, OTHERS, RIMS, SURFACE, FILLED = "floor", "others", "rims", "surface", "filled"
OBJECT = "object"
"""For saving: the chosen object's measured and new points."""
PLAIN, ACCURACY, COMPLETENESS, CONFIDENCE = "layer", "accuracy", "completeness", "confidence"
PREDICTED_PART, TRUE_PART, WRONG_PART = BY_PART = "predicted part", "true part", "wrong part"


@dataclass(frozen=True, eq=False)
class Quantity:
    """A value for each point of a layer. In this base class, the values are the colours."""

    values: NDArray[Any]

    @property
    def colours(self) -> Colours:
        """NaN for a point that it says nothing of."""
        return 0.25 + 0.7 * self.values  # or black and white would vanish in a theme's ground

    @property
    def legend(self) -> Legend:
        return Legend()

    def describe(self, row: int) -> str:
        return ""


@dataclass(frozen=True, eq=False)
class Scalars(Quantity):
    title: str
    detail: str = ""
    low: float = 0.0
    high: float = 1.0
    stops: tuple[str, ...] = palette.ERROR_STOPS

    @property
    def colours(self) -> Colours:
        return palette.along(self.stops, (self.values - self.low) / (self.high - self.low or 1))

    @property
    def legend(self) -> Legend:
        end = "≥ " * bool((self.values > self.high).any()) + _number(self.high)
        return Legend({}, self.title, self.detail, self.stops, (_number(self.low), end))

    def describe(self, row: int) -> str:
        return _number(self.values[row])


@dataclass(frozen=True, eq=False)
class Parts(Quantity):
    @property
    def colours(self) -> Colours:
        unlabelled = self.values[:, None] == UNLABELLED
        return np.where(unlabelled, np.nan, palette.part_colours(self.values))

    @property
    def legend(self) -> Legend:
        parts = np.setdiff1d(self.values, [UNLABELLED])
        return Legend({PART_NAMES[part]: palette.part_colour(part) for part in parts})

    def describe(self, row: int) -> str:
        return "" if self.values[row] == UNLABELLED else PART_NAMES[self.values[row]]


@dataclass(frozen=True)
class Score:
    accuracy: float
    completeness: float
    squared: bool
    """Mean squared distances × 1000, as the papers give them; or else mean distances."""

    @property
    def chamfer(self) -> float:
        return (self.accuracy + self.completeness) / (1 if self.squared else 2)

    @property
    def texts(self) -> list[str]:
        figures = self.accuracy, self.completeness, self.chamfer
        return [f"{each:.2f}" if self.squared else _number(each) for each in figures]


@dataclass(eq=False)
class Layer:
    """Points; with `triangles`, the mesh that they sample; with `vectors`, a field of them."""

    points: Points
    colour: str
    radius: float
    """In the source's units."""
    about: str = ""
    visible: bool = False
    quantities: dict[str, Quantity] = field(default_factory=dict)
    natural: str = ""
    """The quantity that colours it until the user chooses one."""
    normals: Points | None = None
    """Where the points are dense enough to be drawn as a surface."""
    triangles: Points | None = None
    vectors: Points | None = None
    is_stage: bool = False
    """Whether it is a level of the decoder, or the result."""
    is_complete: bool = False
    """Whether it stands for the complete shape, rather than the missing points."""
    origins: Points | None = None
    """Where each point grows from."""
    scores: dict[str, Score] = field(default_factory=dict)
    """Against the "missing" points, and against the "complete" shape."""
    uncovered: Scalars | None = None
    """The completeness that it gives each missing point."""

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> "Layer":
        return replace(
            self,
            points=self.points[rows],
            quantities={n: replace(q, values=q.values[rows]) for n, q in self.quantities.items()},
            normals=None if self.normals is None else self.normals[rows],
            triangles=None,
            scores={},
        )

    def values(self, name: str) -> NDArray[Any] | None:
        return self.quantities[name].values if name in self.quantities else None


Layers = dict[str, Layer]


def scale_layer(number: int) -> str:
    return f"scale {number + 1}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
