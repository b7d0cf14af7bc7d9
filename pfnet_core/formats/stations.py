"""Joining the scans of a survey, each taken from a station of its own."""

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud

ORIENTATION = "the sensor's orientation"


def joined(scans: list[Cloud]) -> Cloud:
    """Of several, the field `scan` numbers them from 0. One has zeros for another's fields."""
    if not scans:
        raise PFNetError("it holds no points")
    if len(scans) == 1:
        return scans[0]
    kinds = {name: values.dtype for scan in scans for name, values in scan.fields.items()}
    fields = {
        name: np.concatenate([scan.fields.get(name, np.zeros(len(scan), kind)) for scan in scans])
        for name, kind in kinds.items()
    }
    fields["scan"] = np.repeat(np.arange(len(scans), dtype=np.uint16), list(map(len, scans)))
    known = any(scan.sensor for scan in scans)
    sensors = tuple(scan.sensor or (0.0, 0.0, 0.0) for scan in scans) if known else ()
    return Cloud(np.concatenate([scan.points for scan in scans]), fields, sensors=sensors)
