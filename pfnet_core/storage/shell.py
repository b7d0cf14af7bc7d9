"""Commands for the user to paste."""

import re
import shlex
import sys
from collections.abc import Sequence


def command_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    """Double quotes suit cmd and PowerShell alike, but for what PowerShell expands inside them."""
    if re.fullmatch(r"[\w.:/\\=-]+", word):
        return word
    return "'" + word.replace("'", "''") + "'" if re.search('[$`"]', word) else f'"{word}"'
