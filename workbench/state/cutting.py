"""The cuts that a click asks for."""

from dataclasses import replace

import numpy as np

from pfnet_core.geometry import Points, Position
from workbench.state.document import Cut

_MAX_FURTHER = 0.1
_MIN_TESTED, _MAX_TESTED, _USUAL_TESTED = 16, 0.5, 0.05


def cuts_at(
    position: Position, before: tuple[Cut, ...], *, on_surface: bool, another: bool
) -> tuple[Cut, ...]:
    """One as large as the last in place of those `before`, or `another`, small one beside them."""
    share = before[-1].share if before else Cut.share
    if another:
        return *before, Cut(position, on_surface, min(share, _MAX_FURTHER))
    return (Cut(position, on_surface, share),)


def cut_of_part(part: int, before: tuple[Cut, ...]) -> Cut:
    return replace(next(iter(before), Cut()), part=part)


def cut_for_a_test(position: Position, points: Points, hole_radius: float) -> Cut:
    """As large a piece as the real hole, if one is known, since a model's error depends on that."""
    share = _USUAL_TESTED
    if hole_radius:
        inside = np.count_nonzero(np.linalg.norm(points - position, axis=1) <= hole_radius)
        share = max(int(inside), _MIN_TESTED) / len(points)
    return Cut(position, True, min(share, _MAX_TESTED))
