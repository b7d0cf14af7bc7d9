"""Point-cloud files in and out. A format's library is imported only when such a file is met."""

from pfnet_core.formats.common import MAX_POINTS, AmbiguousColumnsError
from pfnet_core.formats.files import READABLE, WRITABLE, check_writable, read_cloud, write_cloud

__all__ = [
    "MAX_POINTS",
    "READABLE",
    "WRITABLE",
    "AmbiguousColumnsError",
    "check_writable",
    "read_cloud",
    "write_cloud",
]
