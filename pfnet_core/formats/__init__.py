"""Clouds and meshes, in and out. A format's library is imported only when such a file is met."""

from pfnet_core.formats.common import MAX_POINTS, AmbiguousColumnsError
from pfnet_core.formats.files import (
    about_left_behind,
    check_not_source,
    check_writable,
    read_cloud,
    write_cloud,
)
from pfnet_core.formats.kinds import READABLE, WRITABLE, is_scan, result_name

__all__ = [
    "MAX_POINTS",
    "READABLE",
    "WRITABLE",
    "AmbiguousColumnsError",
    "about_left_behind",
    "check_not_source",
    "check_writable",
    "is_scan",
    "read_cloud",
    "result_name",
    "write_cloud",
]
