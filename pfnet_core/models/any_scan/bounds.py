"""How far the complete object reaches, which one side leaves open, and other guesses at it."""

from dataclasses import dataclass

import numpy as np

from pfnet_core.geometry import Points

_SPREAD = 1.3
"""The network goes only part of the way to a face that it is told, so faces are drawn wider."""
_MAX_SCALES = 2.0
"""A face drawn farther from its likeliest place than this makes no plausible object."""


@dataclass(frozen=True, eq=False)
class Bounds:
    """A Laplace distribution for each face of a bounding box."""

    corners: Points
    """(2, 3): the likeliest lowest and highest corner."""
    scales: Points
    """(2, 3)."""

    @classmethod
    def agreed(cls, corners: Points, scales: Points, turns: Points) -> "Bounds":
        """From each look's (K, 2, 3), after its turn (K, 3, 3), which takes axes to axes."""
        corners, scales = corners @ turns, scales @ np.abs(turns)
        order = corners.argsort(axis=1)  # a mirror swaps an axis's two faces
        return cls(*(np.take_along_axis(each, order, 1).mean(axis=0) for each in (corners, scales)))

    def drawn(self, seed: int, scan: Points) -> Points:
        """The corners of one box that holds `scan`."""
        steps = np.random.default_rng(seed).laplace(0, _SPREAD, (2, 3))
        steps = steps.clip(-_MAX_SCALES, _MAX_SCALES)
        low, high = self.corners + steps * self.scales
        return np.array([np.minimum(low, scan.min(axis=0)), np.maximum(high, scan.max(axis=0))])
