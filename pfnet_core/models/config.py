"""What every network's config declares."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    frame_rule: Literal["hole", "complete"]
    """The frame it trains in: `Frame.around_hole`, or the papers' `Frame.of_complete`."""
