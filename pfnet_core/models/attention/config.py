"""The sizes of the attention pyramid."""

from dataclasses import dataclass

from pfnet_core.models.config import NetworkConfig


@dataclass(frozen=True, kw_only=True)
class EncoderConfig(NetworkConfig):
    input_size: int
    tokens: int
    width: int
    encoder_blocks: int


@dataclass(frozen=True, kw_only=True)
class PyramidConfig(EncoderConfig):
    focus_tokens: int
    """More tokens, on top of the evenly spread ones: half at the rim, half at its mirror image."""
    decoder_blocks: int
    mid_width: int


PYRAMID = PyramidConfig(
    frame_rule="hole",
    input_size=768,
    tokens=64,
    focus_tokens=32,
    width=128,
    encoder_blocks=3,
    decoder_blocks=3,
    mid_width=64,
)
