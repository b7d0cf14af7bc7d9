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
)
