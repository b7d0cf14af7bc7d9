"""A question for the model's process, and its answers."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pfnet_core import Completion, Frame, Pose
from pfnet_core.geometry import Indices, Points, Position
from pfnet_core.scans.edits import Accept
from workbench.state.document import Choices, Document
from workbench.state.layers import Layer, Layers
from workbench.state.look import Look, stages_of


@dataclass(frozen=True)
class ModelChoice:
    source: str
    device: str
    opening: int = 0
    """Counts how often the user has chosen it, so that a file is read again each time."""


@dataclass(frozen=True)
class Request:
    document: Document
    choices: Choices
    model: ModelChoice
    wants_parts: bool = False
    """Whether a model that does not segment should have its output labelled by one that does."""


@dataclass(frozen=True, eq=False)
class Sample:
    """As much of a document as the window draws, before any model has seen it."""

    document: Document
    points: Points
    """With those that its cuts take away."""
    parts: Indices | None
    frame: Frame
    summary: str
    layers: Layers


class ListedHole(NamedTuple):
    text: str
    centre: Position
    outward: Position
    """The normal of its rim, away from the middle of its object."""
    may_skip: bool


@dataclass(frozen=True, eq=False)
class Findings:
    """What the pipeline found in a file."""

    floor: str = ""
    """A sentence about it."""
    objects: dict[int, Points] = field(default_factory=dict)
    """Some points of each that stands on it, by its number."""
    holes: tuple[ListedHole, ...] = ()
    surface: str = ""
    """Its faces, volume and area, if it was asked for."""
    strays: str = ""
    """A sentence about them, if there are any."""

    def object_at(self, position: Position) -> int | None:
        gaps = {n: np.linalg.norm(own - position, axis=1).min() for n, own in self.objects.items()}
        return min(gaps, key=gaps.__getitem__, default=None)


@dataclass(frozen=True, eq=False)
class Result:
    request: Request
    layers: Layers
    pose: Pose
    """The user's, or else the one that was found."""
    completion: Completion | None = None
    """With no more points than are drawn."""
    remark: str = ""
    """Why nothing is added, where that is no fault."""
    accept: Accept | None = None
    """The edit that would keep it. A completion of what was taken away on purpose has none."""
    count: int = 0
    proposed: int = 0
    """How many points there would be with no threshold."""
    threshold: float = 0.0
    hole_radius: float | None = None
    seconds: float = 0.0
    device: str = ""
    parameters: int | None = 0
    """None for a folder of results."""
    heeds_hint: bool = True
    segments: bool = False
    has_guesses: bool = False
    labelled_by: str | None = None
    findings: Findings | None = None

    @property
    def answer(self) -> Layer | None:
        """The layer that the model is judged by."""
        stages = stages_of(self.layers)
        return self.layers[stages[Look().stage_in(self.layers) - 1]] if stages else None

    def seed_of(self, point: tuple[str, int] | None) -> int | None:
        """The row of a generated point's ancestor in the first level, if there is such a point."""
        level, row = point or ("", 0)
        if self.completion and 0 <= row < len(self.completion.levels.get(level, ())):
            return next(iter(self.completion.family(level, row).values()))[0]
        return None
