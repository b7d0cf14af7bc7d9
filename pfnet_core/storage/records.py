"""Dataclasses as JSON with a format version."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from pfnet_core.errors import PFNetError

Record = TypeVar("Record")

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,e\d\s]+\]")
"""Kept on one line, so that a point takes one and not five."""


@dataclass(frozen=True)
class _Versioned:
    format_version: int


def to_json(record: Any, version: int) -> str:
    fields = TypeAdapter(type(record)).dump_python(record, mode="json", warnings=False)
    text = json.dumps({"format_version": version, **fields}, indent=2)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def from_json(
    kind: type[Record],
    text: str | bytes,
    source: Path,
    supported: int,
    upgrade: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
) -> Record:
    """Read a record that came from the file `source`. `upgrade` rewrites an older one's fields."""
    version = _validate(_Versioned, text, source).format_version
    if version > supported:
        raise PFNetError(
            f"{source} has format version {version} and this release reads up to {supported}: "
            "upgrade PF-Net Workbench to open it."
        )
    if upgrade and version < supported:
        return from_fields(kind, upgrade(json.loads(text)), source)
    return _validate(kind, text, source)


def from_fields(kind: type[Record], fields: dict[str, Any], source: Path) -> Record:
    """Build a record that was nested in the file `source`."""
    return _validate(kind, json.dumps(fields), source)


def _validate(kind: type[Record], text: str | bytes, source: Path) -> Record:
    try:
        return TypeAdapter(kind).validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join([*map(str, problem["loc"]), problem["msg"].rstrip(".")])
        raise PFNetError(f"{source} is damaged ({cause}).") from error
