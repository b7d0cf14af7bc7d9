"""What every network's config declares."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    frame_rule: Literal["hole", "complete", "visible"]
    """The frame it trains in: `Frame.around_hole`, the complete shape's, or the visible points'."""
