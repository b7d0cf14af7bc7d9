"""The completions of several holes of one cloud, as one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pfnet_core.models.completion import Completion


def joined(completions: Sequence[Completion]) -> Completion:
    """Their points and levels in order. What describes the input is the first one's."""
    first, *others = completions
    if not others:
        return first

    def arrays(field: str) -> Any:
        values = [getattr(each, field) for each in completions]
        return None if any(each is None for each in values) else np.concatenate(values)

    def by_level(field: str) -> dict[str, Any]:
        values = [getattr(each, field) for each in completions]
        names = (name for name in first.levels if all(name in each for each in values))
        return {name: np.concatenate([each[name] for each in values]) for name in names}

    parents = by_level("parents")
    for above, name in zip(first.levels, parents, strict=False):
        starts = np.arange(len(completions)) * len(first.levels[above])
        parents[name] += starts.repeat(len(first.levels[name]))
    return replace(
        first,
        points=arrays("points"),
        confidence=arrays("confidence"),
        parts=arrays("parts"),
        levels=by_level("levels"),
        level_parts=by_level("level_parts"),
        parents=parents,
        matching_count=sum(each.matching_count for each in completions),
    )
