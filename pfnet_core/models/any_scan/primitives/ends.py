"""How a surface of revolution ends: in a lid, or in a mouth. A place is a height and a radius."""

import numpy as np

from pfnet_core.geometry import Indices
from pfnet_core.geometry.vectors import Mask, Values
from pfnet_core.models.any_scan.primitives.sample import BLUR, SPACING, hidden_face, steps

SECTORS = 24
_MIN_LID = 0.12
_MIN_CHIP, _MAX_CHIP = 0.14, 0.44
"""Of a turn."""
_CHIP_DEPTH = 0.15
"""A shallower dip in a lip may be a slanted cut."""
_FOOT = 0.2
"""Of the height. A view can show this much all round, from beyond the other end."""
_SLACK, _STRAYS = 2 * SPACING, 0.005
_MAX_ROUNDING = 0.12
"""How far a lid lies beyond its wall, in its own radius."""


class End:
    """Where the measured `profile` stops, at the low or the high end of the axis by `sign`."""

    def __init__(self, profile: Values, sectors: Indices, sign: int) -> None:
        heights = sign * profile[:, 0]
        self.sign, self._height = sign, heights.max()
        lip = heights > self._height - _SLACK
        self._radius, widest = profile[lip, 1].min(), profile[lip, 1].max()
        self.is_flat = self._radius < 0.3 * widest and widest > _MIN_LID
        is_hollow = not (profile[heights > self._height - BLUR, 1] < 0.6 * widest).any()
        wall = heights > heights.min() + _FOOT * np.ptp(heights)
        # Views from aside leave a solid's far end open too, but also a strip of its wall.
        goes_all_round = len(np.unique(sectors[wall])) == SECTORS
        self.is_open = is_hollow and goes_all_round and _widest_gap(sectors[lip]) < _MAX_CHIP
        self.is_chipped = _widest_gap(sectors[heights > self._height - _CHIP_DEPTH]) > _MIN_CHIP

    def lid(self, guessed: Values) -> Values:
        """The profile of a disc, if the guess has one."""
        inside = self.sign * guessed[guessed[:, 1] < 0.8 * self._radius, 0]
        if self._radius < _MIN_LID or (height := hidden_face(self._height, inside)) is None:
            return np.empty((0, 2))
        height = min(height, self._height + _MAX_ROUNDING * self._radius)
        return np.insert(steps(0, self._radius)[:, None], 0, self.sign * height, axis=1)

    def is_outermost(self, places: Values) -> bool:
        """Of all the measured `places`, round or not. A handle's blade may go on from here."""
        return bool(np.mean(self.sign * places[:, 0] > self._height + _SLACK) < _STRAYS)

    def reaches(self, places: Values) -> Mask:
        """Which lie across it, or beyond it."""
        beyond = self.sign * places[:, 0] > self._height - BLUR
        return beyond & (places[:, 1] < self._radius + BLUR)


def _widest_gap(sectors: Indices) -> float:
    """As a share of a turn."""
    seen = np.unique(sectors)
    return float(np.diff(seen, append=seen[:1] + SECTORS).max() / SECTORS)
