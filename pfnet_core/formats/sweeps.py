"""A lidar's sweep as bare float32: KITTI's x y z intensity, or nuScenes's, with a ring."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import AXES, check_count, cloud_of
from pfnet_core.geometry import Cloud

_COLUMNS = (*AXES, "intensity", "ring")
_REACH, _BRIGHTEST, _RINGS = 1e4, 65535, 256
_SMALLEST = 1e-20
"""Other data read as float32 is full of numbers below this."""


def read(path: Path) -> Cloud:
    size = path.stat().st_size
    check_count(size // (20 if size % 20 == 0 else 16))
    values = np.fromfile(path, "<f4")
    for width in (5, 4):
        if size % (4 * width) == 0 and _is_sweep(table := values.reshape(-1, width)):
            cloud = cloud_of(dict(zip(_COLUMNS, table.T.copy(), strict=False)))
            return replace(cloud, sensors=((0.0, 0.0, 0.0),))
    raise PFNetError(
        "it is cut short, or is neither KITTI's float32 x y z intensity nor nuScenes's, with a ring"
    )


def _is_sweep(table: NDArray[Any]) -> bool:
    finite = table[np.isfinite(table).all(axis=1)]
    if 2 * len(finite) < len(table):
        return False
    sizes, intensity, ring = np.abs(finite[:, :3]), finite[:, 3], finite[:, 4:]
    # With another number of columns, the coordinates take turns in each, which then look alike.
    deciles = np.quantile(finite[:, :4], np.linspace(0.1, 0.9, 9), axis=0)
    shuffled = np.ptp(deciles, axis=1).mean() < np.clip(2 / len(finite) ** 0.5, 0.05, 0.3) * np.ptp(
        deciles
    )
    return bool(
        ((sizes < _REACH) & ((sizes > _SMALLEST) | (sizes == 0))).all()
        and ((intensity >= 0) & (intensity <= _BRIGHTEST)).all()
        and ((ring == np.rint(ring)) & (ring >= 0) & (ring < _RINGS)).all()
        and not shuffled
    )
