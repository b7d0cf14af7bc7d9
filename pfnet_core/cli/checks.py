"""Checks of the scoring commands' options, made before a scoring that can take hours."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pfnet_core.errors import PFNetError

_Name = TypeVar("_Name", str, Path)


def listed(option: str, repeats: Sequence[Sequence[_Name]]) -> list[_Name]:
    """The names after every use of an option. An unset shell variable leaves one with none."""
    if not all(repeats):
        raise PFNetError(f"{option} needs a name after it.")
    return [name for names in repeats for name in names]


def printed_suffix(json: bool, format_: str | None) -> str | None:
    """The ending of the format to print in. None stands for the terminal's tables."""
    if json and format_:
        raise PFNetError("Give either --json or --format.")
    name = "json" if json else format_
    return name and f".{name}"


def check_outputs(files: Iterable[Path], suffixes: Sequence[str]) -> None:
    for file in files:
        if file.suffix.lower() not in suffixes:
            raise PFNetError(f"The name {file} should end in {', '.join(suffixes)}.")
        if file.exists():
            raise PFNetError(f"{file} already exists: choose another name, or delete it.")
