"""A run's completions of a few fixed shapes, kept over its training."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.storage.atomic import replacing


class Preview(NamedTuple):
    """Each is (shapes, n, 3), in the shapes' unit spheres."""

    visible: Points
    removed: Points
    generated: Points

    @classmethod
    def read(cls, file: Path) -> "Preview":
        with np.load(file, allow_pickle=False) as stored:
            return cls(*(stored[name].astype(np.float64) for name in cls._fields))

    def write(self, file: Path) -> None:
        halves = {
            name: each.clip(-9, 9).astype(np.float16) for name, each in self._asdict().items()
        }
        with replacing(file) as temporary, temporary.open("wb") as opened:
            np.savez(opened, **halves)
