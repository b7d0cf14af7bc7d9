"""The faults that a file's first and last bytes show, before it is parsed."""

import re
from pathlib import Path

from pfnet_core.errors import PFNetError
from pfnet_core.formats.kinds import Format

_ASCII_FORMATS = ("ply", "pcd", "ptx", "obj", "off")
_UTF_16 = re.compile(rb"(\xff\xfe|\xfe\xff)?\0?([\t-~]\0){2}")
_LAST_NUMBER = re.compile(rb"[\s,;]-?\d+(?:\.(\d*))?\s*$")
_LINES_TO_COMPARE = 10


def check_ends(path: Path, kind: Format) -> None:
    with path.open("rb") as file:
        start = file.read(64)
        file.seek(max(file.seek(0, 2) - 4096, 0))
        end = file.read()
    if not start:
        raise PFNetError("the file is empty")
    if start.startswith(b"version https://git-lfs"):
        raise PFNetError("it is a Git LFS pointer, not the data; fetch that with git lfs pull")
    wide = _UTF_16.match(start)
    if wide and (kind.name in _ASCII_FORMATS or (kind.name == "text" and not wide[1])):
        raise PFNetError("it was saved as UTF-16; save it as UTF-8")
    if _is_cut_in_a_number(end):
        raise PFNetError("it seems cut short in its last number; if not, end it with a line break")


def _is_cut_in_a_number(end: bytes) -> bool:
    """Such text has as many points as it should, but too few decimals in the last."""
    endings = map(_LAST_NUMBER.search, end.splitlines()[-_LINES_TO_COMPARE:])
    *others, last = (len(found[1] or "") if found else None for found in endings)
    usual = others[0] if len(others) == _LINES_TO_COMPARE - 1 and len(set(others)) == 1 else None
    return bool(usual and last is not None and last < usual and not end[-1:].isspace())
