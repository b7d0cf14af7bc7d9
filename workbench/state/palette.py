"""Colours for points. A test checks that they stay apart under each kind of colour blindness."""

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Indices
from pfnet_core.taxonomy import CATEGORIES, UNLABELLED
from workbench.scene import Colours, rgb

INPUT = "#74b3e3"
MISSING = "#128a66"
GROUND = "#8490a2"
SELECTED = "#e0369a"
RUNS = ("#4a9be0", "#e69f00", "#119c7c", "#cc79a7", "#d55e00", "#8c6bd6")
LEVELS = ("#8a24a8", "#e0561b", "#ffcf3f")
"""Coarse to fine."""
RESULT = LEVELS[-1]
SCALES = ("#2f6bff", "#c9f2e2", "#9a1030")
PARTS = ("#74b3e3", "#e69f00", "#119c7c", "#cc79a7", "#f0e442", "#d55e00")
"""By a part's place within its category."""

ERROR_STOPS = ("#3a3aa8", "#a040a8", "#e0606a", "#f9a03f", "#f4e53a")
"""Ever lighter, so that the order survives without hue."""
LARGEST_ERROR = 0.1
"""The distance at the end of the scale, in shape radii. Fixed, so that shapes compare."""
INFLUENCE_STOPS = ("#3a5f94", "#1f9fd0", "#3df0a0")
CONFIDENCE_STOPS = ("#62288c", "#c4589c", RESULT)
"""From 0 to 1, at which a point has the usual colour of new ones."""


def along(stops: tuple[str, ...], shares: NDArray[np.floating]) -> Colours:
    """The colours at `shares` of the way from the first of `stops` to the last."""
    places, channels = np.linspace(0, 1, len(stops)), np.transpose([rgb(stop) for stop in stops])
    return np.column_stack([np.interp(shares, places, channel) for channel in channels])


def part_colour(part: int) -> str:
    places = (part - category.parts.start for category in CATEGORIES if part in category.parts)
    return PARTS[next(places, 0)]


def part_colours(parts: Indices) -> Colours:
    return _PART_COLOURS[parts]


_PART_COLOURS = np.array([rgb(part_colour(part)) for part in range(UNLABELLED + 1)])
