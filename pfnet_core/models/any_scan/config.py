"""The sizes of the any-scan network."""

from dataclasses import dataclass

from pfnet_core.models.config import NetworkConfig


@dataclass(frozen=True, kw_only=True)
class AnyScanConfig(NetworkConfig):
    input_size: int
    tokens: int
    width: int
    encoder_blocks: int
    seeds: int
    decoder_blocks: int
    mid_width: int
    refiner_blocks: int
    fine_children: int
    heads: int = 5
    mid_heads: int = 2
    mirrored_points: int = 640
    """How many of the input's points the refiner looks for in the scan's images."""
    takes_bounds: bool = False
    """Whether it estimates the complete shape's bounding box, and can be told one to fill."""


ANY_SCAN = AnyScanConfig(
    frame_rule="visible",
    input_size=896,
    tokens=80,
    width=160,
    encoder_blocks=4,
    seeds=64,
    decoder_blocks=3,
    mid_width=64,
    refiner_blocks=1,
    fine_children=6,
    takes_bounds=True,
)
LARGE = AnyScanConfig(
    frame_rule="visible",
    input_size=1024,
    tokens=192,
    width=256,
    encoder_blocks=7,
    seeds=128,
    decoder_blocks=5,
    mid_width=128,
    refiner_blocks=3,
    fine_children=6,
    heads=8,
    mid_heads=4,
    mirrored_points=1024,
    takes_bounds=True,
)
