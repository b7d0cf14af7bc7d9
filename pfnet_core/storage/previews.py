"""A run's completions of a few fixed shapes, kept over its training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.storage.atomic import replacing

_KEYS = ("visible", "removed", "generated")
"""The fields' names in the file."""


class Preview(NamedTuple):
    """Each has one cloud (n, 3) a shape, of any size or empty, in the shape's unit sphere."""

    partial: Sequence[Points]
    missing: Sequence[Points]
    generated: Sequence[Points]

    @classmethod
    def read(cls, file: Path) -> "Preview":
        with np.load(file, allow_pickle=False) as stored:
            return cls(*(_clouds(stored, key) for key in _KEYS))

    def write(self, file: Path) -> None:
        arrays: dict[str, Any] = {}
        for key, clouds in zip(_KEYS, self, strict=True):
            arrays[key] = np.concatenate(clouds).clip(-9, 9).astype(np.float16)
            arrays[f"{key}_sizes"] = [len(cloud) for cloud in clouds]
        with replacing(file) as temporary, temporary.open("wb") as opened:
            np.savez(opened, **arrays)


def _clouds(stored: Any, key: str) -> list[Points]:
    points = stored[key].astype(np.float64)
    if points.ndim == 3:  # a version 1 run's are all of one size, and stacked
        return list(points)
    return np.split(points, np.cumsum(stored[f"{key}_sizes"])[:-1])
