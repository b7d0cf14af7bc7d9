"""Writing a scene's figure to a file."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from pfnet_core.errors import PFNetError
from pfnet_core.storage.atomic import replacing
from workbench.state.document import ShapeName
from workbench.state.saved import SavedScene

SMALLEST_SIDE, LARGEST_SIDE, LARGEST_ANIMATED_SIDE = 128, 12_000, 2000
_MS_A_FRAME = 70


class Kind(Enum):
    PICTURE = "Picture"
    GRID = "Grid of shapes by models"
    TURNTABLE = "Turntable animation"
    GROWTH = "Level-by-level animation"

    @property
    def moves(self) -> bool:
        return self in (Kind.TURNTABLE, Kind.GROWTH)


@dataclass(frozen=True)
class Figure:
    kind: Kind = Kind.PICTURE
    width: int = 1600
    height: int = 1200
    transparent: bool = False
    shapes: tuple[ShapeName, ...] = ()
    """A grid's lines."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".gif", ".webp") if self.kind.moves else (".png",)

    def check(self, target: Path) -> None:
        largest = LARGEST_ANIMATED_SIDE if self.kind.moves else LARGEST_SIDE
        if not all(SMALLEST_SIDE <= side <= largest for side in (self.width, self.height)):
            raise PFNetError(f"Each side must be from {SMALLEST_SIDE} to {largest:,} pixels.")
        if target.suffix.lower() not in self.suffixes:
            raise PFNetError(f"The name {target} should end in {' or '.join(self.suffixes)}.")


def write_figure(
    scene: SavedScene,
    figure: Figure,
    target: Path,
    device: str,
    progress: Callable[[int], None] = lambda frames: None,
) -> None:
    from workbench.figures.staging import Stage  # which the window's process has no use for

    figure.check(target)
    stage = Stage(scene, device)
    sheets = {
        Kind.PICTURE: lambda: [stage.picture()],
        Kind.GRID: lambda: [stage.grid(figure.shapes)],
        Kind.TURNTABLE: stage.turntable,
        Kind.GROWTH: stage.growth,
    }[figure.kind]()
    frames: list[Any] = []
    for sheet in sheets:
        progress(len(frames))
        frames.append(sheet.draw(figure.width, figure.height, transparent=figure.transparent))
    first, *rest = frames
    options = {"append_images": rest, "duration": _MS_A_FRAME, "loop": 0, "disposal": 2}
    # Encoded first, which is slow, so that cancelling leaves no half-written file.
    encoded = io.BytesIO()
    first.save(encoded, target.suffix[1:], **({"save_all": True} | options if rest else {}))
    with replacing(target) as temporary:
        temporary.write_bytes(encoded.getbuffer())
