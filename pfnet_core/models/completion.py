"""What a model returns."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Indices, Points, Pose, Position, Stretch, Transform

Count = int | Literal["match"] | None
Confidence = NDArray[np.floating]

MIN_POINTS = 64
USUAL_COUNT = 512
MAX_GENERATED = 1_000_000
MAX_CANDIDATES = 4
MIN_CONFIDENCE = 0.1
"""The default threshold, chosen on validation."""
_SURE = 0.8


@dataclass(frozen=True)
class Candidate:
    position: Position
    confidence: float
    """From 0 to 1: its share of the locator's votes."""


@dataclass(frozen=True)
class HoleEstimate:
    candidates: tuple[Candidate, ...]
    """One to four, the likeliest first."""

    @property
    def position(self) -> Position:
        return self.candidates[0].position

    @property
    def unsure(self) -> bool:
        """Whether the caller had better look at the other candidates, or give `hole`."""
        return self.candidates[0].confidence < _SURE


@dataclass(frozen=True, eq=False)
class Grid:
    weights: NDArray[np.float32]
    """(N, N, N): about 0.25 where a surface passes through a vertex, and 0 a cell away."""
    origin: Points
    """(3,): where vertex [0, 0, 0] is."""
    steps: Points
    """(3, 3): in each row, from one vertex to the next along that axis."""

    def above(self, threshold: float) -> Points:
        """Where the vertices are that weigh more than `threshold`."""
        return self.origin + np.argwhere(self.weights > threshold) @ self.steps


@dataclass(frozen=True, eq=False)
class Completion:
    """The missing region and how it came about. All points are in the caller's coordinates."""

    points: Points
    """(M, 3): the missing region, which is empty where nothing is missing."""
    levels: dict[str, Points]
    """The decoder's levels, in order."""
    parents: dict[str, Indices]
    """For each level after the first, each point's row in the level before."""
    seen: Points
    """The reduced cloud that the network was given."""
    scales: tuple[Points, ...]
    """What the encoder read at each scale, densest first."""
    frame: Frame
    pose: Pose
    hole: Position | None
    matching_count: int
    """How many points would give the region the input's density."""
    confidence: Confidence | None = None
    """(M,): each point's chance of lying on the true surface, where any-scan has judged it."""
    estimate: HoleEstimate | None = None
    """Where `hole` came from, if the caller gave none."""
    seed: int = 0
    """Which guess it is: 0 for the likeliest, or for a model that has no other."""
    bounds: Points | None = None
    """(2, 3): opposite corners of the box that another guess fills, square in `transform`."""
    stretch: Stretch = field(default_factory=Stretch)
    """What made a slender scan stout for the network."""
    grids: dict[str, Grid] = field(default_factory=dict)
    """The input's grid and the completed one, where the model works on a grid."""
    category: str | None = None
    """The one given, or else the one predicted. None for an object of another kind."""
    predicted_category: str | None = None
    parts: Indices | None = None
    """(M,) part ids, or None where the model does not segment."""
    input_parts: Indices | None = None
    """(N,) the same for the caller's points, in the caller's order."""
    level_parts: dict[str, Indices] = field(default_factory=dict)
    """The same for each level."""

    @property
    def transform(self) -> Transform:
        """Into the coordinates that the network worked in."""
        return Transform(self.frame, self.pose, self.stretch)

    @property
    def default_threshold(self) -> float:
        """A hole is filled whole. Another guess can have half the confidence, so half will do."""
        if self.hole is not None:
            return 0.0
        return MIN_CONFIDENCE / 2 if self.seed else MIN_CONFIDENCE

    def taking(self, indices: Indices) -> "Completion":
        """With only these of `points`, and their confidence and parts."""
        confidence, parts = self.confidence, self.parts
        return replace(
            self,
            points=self.points[indices],
            confidence=None if confidence is None else confidence[indices],
            parts=None if parts is None else parts[indices],
        )

    def family(self, level: str, row: int) -> dict[str, list[int]]:
        """By level, the rows of a generated point's ancestors, itself and its descendants."""
        names = list(self.levels)
        depth = names.index(level)
        rows = {level: [row]}
        for child, parent in zip(names[depth:0:-1], names[:depth][::-1], strict=True):
            rows[parent] = self.parents[child][rows[child]].tolist()
        for parent, child in zip(names[depth:], names[depth + 1 :], strict=False):
            rows[child] = np.flatnonzero(np.isin(self.parents[child], rows[parent])).tolist()
        return {name: rows[name] for name in names}


@dataclass(frozen=True)
class Stage:
    """One step of a network, as `inspection.stages` finds it."""

    name: str
    about: str
    shows: int | str
    """The number of one of a completion's scales, the name of a level, "grids", or nothing."""
    shape: tuple[int, ...]
    """Of its features for one cloud, or else of its points."""
    layers: int = 1
    parameters: int = 0
    parallel: bool = False
    """Whether it runs beside the stage before, and not after it."""


def check_count(count: object) -> None:
    if count not in (None, "match") and not (
        isinstance(count, Integral) and 1 <= int(count) <= MAX_GENERATED
    ):
        raise PFNetError(
            f'count must be "match" or an integer from 1 to {MAX_GENERATED:,}, not {count}.'
        )


def check_seed(seed: object) -> None:
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise PFNetError(f"The seed must be an integer of 0 or more, not {seed}.")


def check_confidence(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise PFNetError(f"A confidence is from 0 to 1, not {threshold}.")
