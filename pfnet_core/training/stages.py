"""A recipe file: the options of one or more runs, each starting where the one before ended."""

import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pfnet_core.errors import PFNetError
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe, find_trainable
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.training.config import Options, check_data, check_length

_KEYS = {"model", "init", "steps", "minutes", *(field.name for field in fields(Recipe))}


def read_stages(file: Path, data: tuple[str, ...], out: Path) -> list[Options]:
    """Keys at the top hold for every `[[stage]]`. Stage N trains in the folder `out`/N."""
    try:
        shared = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise PFNetError(f"{file} is not TOML in UTF-8: {error}.") from error
    tables = shared.pop("stage", [{}])
    if not (isinstance(tables, list) and tables and all(isinstance(t, dict) for t in tables)):
        raise PFNetError(f"Each stage of {file} should start with the line [[stage]].")
    stages: list[Options] = []
    for number, table in enumerate(tables, 1):
        after = {"init": str(RunFolder(stages[-1].out).latest_weights)} if stages else {}
        try:
            stages.append(_options(shared | table | after, data, out / str(number)))
        except PFNetError as error:
            raise PFNetError(f"{file}, stage {number}: {error}") from error
    return stages


def _options(table: dict[str, Any], data: tuple[str, ...], out: Path) -> Options:
    values = {key.replace("-", "_"): value for key, value in table.items()}
    if unknown := sorted(values.keys() - _KEYS):
        raise PFNetError(f"A recipe has no option {unknown[0]!r}.")
    spec = find_trainable(str(values.get("model", DEFAULT_MODEL)))
    defaults = Options(model=spec.name, data=data, out=out, recipe=default_recipe(spec.name))
    try:
        options = Options.from_flat(defaults.flat() | values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise PFNetError(f"{problem['input']!r} will not do: {problem['msg']}.") from error
    spec.check(options.recipe)
    check_data(len(data), options.recipe)
    check_length(options.steps, options.minutes)
    return options
