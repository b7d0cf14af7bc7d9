"""Where a cloud lies in a data set that is read in place, and reading it from there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats import read_cloud
from pfnet_core.geometry import Points, Pose, as_points


class Place(NamedTuple):
    file: str
    """Relative to the data set's folder."""
    reader: str = "cloud"
    arguments: tuple[Any, ...] = ()

    def read(self, root: Path) -> Points:
        return _READERS[self.reader](root / self.file, *self.arguments)


def read_row(file: Path, array: str, row: int) -> Points:
    try:
        with h5py.File(file, locking=False) as stored:
            return as_points(stored[array][row])
    except (OSError, LookupError, PFNetError) as error:
        raise PFNetError(f"Cannot read row {row} of {array} in {file}: it is damaged.") from error


def _read_boxed(file: Path, box_file: str) -> Points:
    """In the frame of PCN's cars: centred on the box, its length along X and 1, and Y up."""
    corners = read_cloud(box := file.parents[1] / box_file, (1, 2, 3)).points
    if len(corners) != 8 or not (length := np.hypot(*(corners[3] - corners[0])[:2])):
        raise PFNetError(f"{box} should hold the eight corners of a box.")
    cos, sin = (corners[3] - corners[0])[:2] / length
    centred = read_cloud(file).points - (corners.min(axis=0) + corners.max(axis=0)) / 2
    return centred @ np.array([[cos, sin, 0], [0, 0, 1], [-sin, cos, 0]]).T / length


_READERS: dict[str, Callable[..., Points]] = {
    "cloud": lambda file: read_cloud(file).points,
    "table": lambda file: read_cloud(file, (1, 2, 3)).points,
    "z-up": lambda file: Pose.with_up("z").apply(read_cloud(file).points),
    "row": read_row,
    "boxed": _read_boxed,
}
