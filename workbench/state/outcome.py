"""A question for the model's process, and its answer."""

from dataclasses import dataclass
from typing import Literal

from pfnet_core import Completion
from pfnet_core.datasets import Shape
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.geometry import Indices, Points
from workbench.state.cut import Cut

INPUT, REMOVED, RESULT = "input", "removed", "result"

Count = int | Literal["match"] | None


@dataclass(frozen=True)
class ModelChoice:
    source: str
    device: str
    opening: int = 0
    """Counts the user's choices, so that choosing a file again reads it again."""


@dataclass(frozen=True, eq=False)
class Request:
    shape: Shape
    """The complete shape, as drawn in its unit sphere."""
    cut: Cut
    model: ModelChoice
    count: Count = None
    wants_parts: bool = False
    """Whether a model that does not segment should have its output labelled by one that does."""
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Layer:
    points: Points
    true_parts: Indices
    """For a generated point, that of the nearest true point."""
    predicted_parts: Indices | None = None
    distances: Distances | None = None
    """For generated points: to and from what they stand for."""


@dataclass(frozen=True, eq=False)
class Outcome:
    request: Request
    completion: Completion
    layers: dict[str, Layer]
    """The input, the removed points, the levels, the result if it is not the last level, and the
    encoder's scales."""
    complete_levels: bool
    """Whether the levels stand for the whole shape, rather than the removed points."""
    seconds: float
    device: str
    heeds_hole: bool
    segments: bool
    labelled_by: str | None
    parameters: int

    @property
    def result(self) -> Layer:
        return self.layers.get(RESULT) or self.layers[list(self.completion.levels)[-1]]


def scale_layer(number: int) -> str:
    return f"scale {number + 1}"
