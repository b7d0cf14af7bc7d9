"""PF-Net's two sizes."""

from dataclasses import dataclass

from pfnet_core.models.config import NetworkConfig


@dataclass(frozen=True, kw_only=True)
class PFNetConfig(NetworkConfig):
    scales: tuple[int, int, int]
    """How many points the encoder reads at each scale."""
    zero_padding: int
    """How many of the first scale's points are zeros that stand for the cropped ones."""
    encoder_widths: tuple[int, ...]
    """The point-wise layers of one scale. The last four are pooled."""
    decoder_widths: tuple[int, int, int]
    """f1, f2 and f3, which feed the fine, mid and coarse levels."""
    mid_width: int
    fine_widths: tuple[int, ...]
    level_weights: tuple[tuple[int, float, float], ...]
    """The loss's weights: from which epoch, for the coarse level, for the mid level."""
    root_loss: bool
    """Take the root of each shape's Chamfer distance, so that hard shapes do not drown the rest."""


PAPER = PFNetConfig(
    frame_rule="complete",
    scales=(2048, 1024, 512),
    zero_padding=512,
    encoder_widths=(64, 64, 128, 256, 512, 1024),
    decoder_widths=(1024, 512, 256),
    mid_width=128,
    fine_widths=(512, 512, 256),
    level_weights=((0, 0.01, 0.02), (30, 0.05, 0.1), (80, 0.1, 0.2)),
    root_loss=False,
)

COMPACT = PFNetConfig(
    frame_rule="hole",
    scales=(256, 128, 64),
    zero_padding=0,
    encoder_widths=(32, 32, 48, 64, 128, 192),
    decoder_widths=(384, 384, 256),
    mid_width=16,
    fine_widths=(24, 64),
    level_weights=((0, 0.1, 0.2),),
    root_loss=True,
)
