"""GRJointNet's two sizes."""

from dataclasses import dataclass

from pfnet_core.models.config import NetworkConfig
from pfnet_core.taxonomy import PART_NAMES


@dataclass(frozen=True, kw_only=True)
class GRJointNetConfig(NetworkConfig):
    input_size: int
    channels: tuple[int, int, int, int]
    """Of the grids of 16, 8, 4 and 2 vertices a side."""
    pooling: bool
    """Halve a grid by max-pooling. Without it, a stride does so at an eighth of the cost."""
    bottleneck: int
    head_widths: tuple[int, ...]
    part_rank: int | None
    """Mix the parts' grids from this many, after the lookup. None gives each part its own."""
    guided: bool
    """Show the grid the hole and its mirror image, teach it the missing region directly, draw
    the sparse cloud by cell weight, and tell the heads where in its cell a point lies."""
    loss_grid: int
    """The side of the gridding loss's grid."""
    part_epochs: tuple[int, int]
    """From which epochs the sparse and the dense cloud's labels count."""
    labelled_in_training: int
    """How many dense points are labelled in a training step."""
    parts: int = len(PART_NAMES)


PAPER = GRJointNetConfig(
    frame_rule="complete",
    input_size=1536,
    channels=(32, 64, 128, 256),
    pooling=True,
    bottleneck=1024,
    head_widths=(2000, 1000, 500),
    part_rank=None,
    guided=False,
    loss_grid=64,
    part_epochs=(5, 7),
    labelled_in_training=2048,
)

COMPACT = GRJointNetConfig(
    frame_rule="hole",
    input_size=896,
    channels=(16, 32, 64, 96),
    pooling=False,
    bottleneck=384,
    head_widths=(96, 96),
    part_rank=7,
    guided=True,
    loss_grid=32,
    part_epochs=(0, 0),
    labelled_in_training=64,
)
