"""What the user has chosen for a scan, and what the scan's process says of it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pfnet_core import Completion, Frame, Pose
from pfnet_core.evaluation.trial import Trial
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.pipeline.edits import Accept, Edit
from workbench.scene import Colours
from workbench.state.outcome import Count

Rotation = tuple[Position, Position, Position]


def rotation_of(pose: Pose) -> Rotation:
    first, second, third = map(as_position, pose.rotation)
    return first, second, third


@dataclass(frozen=True)
class ScanFile:
    path: str
    columns: tuple[str, ...] | None = None
    fingerprint: str = ""
    """Of the file as it was opened, so that edits are never done again on other points."""


@dataclass(frozen=True)
class Setup:
    """What undo and redo step through. Positions are in the file's coordinates."""

    edits: tuple[Edit, ...] = ()
    rotation: Rotation = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    hole: Position | Literal["find"] | None = "find"
    """None once a completion is accepted, until the next hole is marked."""
    testing: bool = False
    """Whether `hole` is an intact place to cut away and ask back."""

    @property
    def pose(self) -> Pose:
        return Pose(np.array(self.rotation))


@dataclass(frozen=True)
class Choices:
    model: str = DEFAULT_MODEL
    category: str | None = None
    count: Count = "match"
    shows_colours: bool = True
    shows_seen: bool = False
    shows_guide: bool = False
    point_size: float = 1.0


@dataclass(frozen=True, eq=False)
class Digest:
    """As much of the edited scan as the window draws."""

    file: ScanFile
    edits: tuple[Edit, ...]
    measured: Points
    colours: Colours | None
    accepted: Points
    frame: Frame
    measured_count: int
    accepted_count: int
    dropped: int
    from_mesh: bool


@dataclass(frozen=True, eq=False)
class Answer:
    completion: Completion
    """With no more points than are drawn."""
    accept: Accept | None = None
    """The edit that would keep it."""
    trial: Trial | None = None
