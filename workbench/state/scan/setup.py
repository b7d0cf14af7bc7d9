"""What the user has chosen for a scan, and what the scan's process says of it."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pfnet_core import Completion, Frame, Pose
from pfnet_core.evaluation.trial import Trial
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.models import SCAN_MODEL
from pfnet_core.scans.edits import Accept, Edit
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
    rotation: Rotation | None = None
    """None leaves it to the model."""
    hole: Position | Literal["find"] | None = "find"
    """By default, whatever is missing. None from accepting until the next hole is marked."""
    testing: bool = False
    """Whether `hole` is an intact place to cut away and ask back."""

    @property
    def pose(self) -> Pose | None:
        return None if self.rotation is None else Pose(np.array(self.rotation))


@dataclass(frozen=True)
class Choices:
    model: str = SCAN_MODEL
    category: str | None = None
    count: Count = "match"
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    """None for the library's default."""
    shows_confidence: bool = True
    shows_colours: bool = True
    shows_seen: bool = False
    shows_guide: bool = False
    point_size: float = 1.0

    def for_another_scan(self) -> "Choices":
        """Without what was chosen for one scan's completion."""
        return replace(
            self, category=None, count="match", min_confidence=None, shows_confidence=True
        )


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
    """The edit that would keep it, if it has any points."""
    trial: Trial | None = None
    min_confidence: float = 0.0
    proposed: int = 0
    """How many points there would be with no threshold."""
    names_category: bool = False
    """Whether the model tells categories apart, so that None means none of them."""


@dataclass(frozen=True, eq=False)
class Reply:
    found: Pose | None = None
    """The model's pose, where the user has set none."""
    answer: Answer | None = None
    remark: str = ""
    """Why nothing is added, where that is no fault."""
