"""What is being completed, and how. Positions are in the source's coordinates."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pfnet_core import PFNetError, Pose
from pfnet_core.datasets import Dataset, Entry
from pfnet_core.evaluation.protocols import PairProtocol, ViewProtocol
from pfnet_core.geometry import Position, as_position
from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL
from pfnet_core.models.completion import Count
from pfnet_core.scans.edits import Accept, Edit

Rotation = tuple[Position, Position, Position]
Share = Annotated[float, Field(ge=0, le=1)]
Hint = Position | Literal["auto", "find"] | None

UPRIGHT: Rotation = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
VIEWPOINT_DISTANCE = 1.1


@dataclass(frozen=True)
class ShapeName:
    """A data set's shape, as the papers draw it in its unit sphere."""

    data: str
    category: str
    id: str
    view: ViewProtocol | PairProtocol | None = None
    """In place of that, the input that this protocol scores."""
    converted: str = ""
    """The data set's file in the cache, which saves looking through its folder."""
    variant: str = ""
    """Which of the protocol's inputs, where it has several. By default, the first."""
    split: str = ""
    """Two splits may each have a shape of one name."""
    upright: bool = True
    """False for a user's pairs, which may lie in any pose."""

    @classmethod
    def of(cls, dataset: Dataset, entry: Entry) -> "ShapeName":
        upright = bool(dataset.benchmark or not dataset.has_partials)
        names = dataset.source, entry.category, entry.id
        return cls(*names, converted=str(dataset.file), split=entry.split, upright=upright)

    def index_in(self, dataset: Dataset) -> int:
        for index, entry in enumerate(dataset.entries):
            if (entry.category, entry.id) == (self.category, self.id) and self.split in (
                "",
                entry.split,
            ):
                return index
        raise PFNetError(f"{dataset.name} has no {self.category} called {self.id}.")


@dataclass(frozen=True)
class ScanFile:
    path: str
    columns: tuple[str, ...] | None = None
    fingerprint: str = ""
    """Of the file as it was opened, so that edits are never done again on other points."""


Source = ScanFile | ShapeName


@dataclass(frozen=True)
class Cut:
    """Takes away the `share` of the points nearest to `position`."""

    position: Position = (1, 0, 0)
    on_surface: bool = False
    """Whether `position` is one of the points, not a viewpoint."""
    share: Share = 0.25
    part: int | None = None
    """A part that goes whole, in place of those."""


@dataclass(frozen=True)
class Sensor:
    position: Position
    """Only its direction from the object counts."""
    lidar: bool = False
    noise: Share = 0.004
    """Along the rays, in radii of the object."""


@dataclass(frozen=True)
class Document:
    """What undo and redo step through."""

    source: Source
    edits: tuple[Edit, ...] = ()
    reference: ScanFile | None = None
    """The complete object, to measure against."""
    rotation: Rotation | None = None
    """None leaves it to the model."""
    cuts: tuple[Cut, ...] = ()
    sensor: Sensor | None = None
    hint: Hint = "auto"
    """Where the model is told to fill. "auto" is the centre of each cut, and without cuts the same
    as "find", which tells it nothing. None, as after accepting, asks for no completion."""
    skipped: tuple[int, ...] = ()
    """The holes to leave open, by their numbers."""
    finds_floor: bool = True

    @classmethod
    def of_input(cls, shape: ShapeName) -> "Document":
        """A protocol's input, with the pose that a model is told under it."""
        is_told = shape.upright if shape.view == "stored" else shape.view != "view-any-pose"
        return cls(shape, rotation=UPRIGHT if is_told else None)

    @property
    def file(self) -> ScanFile | None:
        return self.source if isinstance(self.source, ScanFile) else None

    @property
    def name(self) -> str:
        source = self.source
        return Path(source.path).name if isinstance(source, ScanFile) else source.category

    @property
    def basis(self) -> tuple[object, ...]:
        """What its points follow from. To change that is slow, and may be refused."""
        return self.source, self.edits, self.reference

    @property
    def pose(self) -> Pose | None:
        return None if self.rotation is None else Pose(np.array(self.rotation))

    @property
    def plain(self) -> "Document":
        """The measured points, cleaned, with nothing told, taken away or accepted."""
        cleaning = tuple(edit for edit in self.edits if not isinstance(edit, Accept))
        return Document(self.source, cleaning, finds_floor=self.finds_floor)

    @property
    def is_spoiled(self) -> bool:
        return bool(self.cuts or self.sensor)

    @property
    def is_crop(self) -> bool:
        """Whether it is the papers' task. All else goes through the pipeline, as a scan."""
        shape = isinstance(self.source, ShapeName) and not self.source.view
        return shape and bool(self.cuts) and not self.sensor

    @property
    def unmarked(self) -> Hint:
        """The hint once the cuts have changed, when a mark on the last hole would mislead."""
        return "find" if self.hint == "find" and self.cuts else "auto"

    def carried_to(self, shape: ShapeName) -> "Document":
        """Another shape, spoiled alike."""
        if shape.view:
            return Document.of_input(shape)
        return Document(shape, (), None, UPRIGHT, self.cuts, self.sensor, self.unmarked)


@dataclass(frozen=True)
class Choices:
    """The options of the completion. None is the default for the document."""

    model: str | None = None
    category: str | None = None
    count: Count = None
    min_confidence: Share | None = None
    seed: int = 0
    subject: int | None = None
    """One of the objects on a floor, which alone is then shown and made a surface of."""
    surface: bool = False
    """Whether the closed surface is made, and shown in place of the points."""

    def model_for(self, document: Document) -> str:
        return self.model or (DEFAULT_MODEL if document.is_crop else SCAN_MODEL)


def rotation_of(pose: Pose) -> Rotation:
    first, second, third = map(as_position, pose.rotation)
    return first, second, third


def short_name(source: str) -> str:
    """Of a model or a run. With its folder, since every run's file has the same name."""
    return "/".join(Path(source).parts[-2:]).removesuffix(".safetensors")
