"""What starts a run: one description for the command line and the window's form. Needs no torch."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config

from pfnet_core.errors import PFNetError
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.models.loading import find_weights
from pfnet_core.models.registry import find_trainable
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.training.recipe import Recipe, default_recipe


@with_config(ConfigDict(use_attribute_docstrings=True))
@dataclass(frozen=True, kw_only=True)
class Options:
    """Train a model. To continue a run instead: pfnet train --resume RUN."""

    model: str = DEFAULT_MODEL
    """The network and its size, as `pfnet models` lists them. It decides the recipe's defaults."""
    data: str
    """ShapeNet-Part's folder or zip, a folder of your own shapes, or "samples"."""
    out: Path
    """A new folder for the run."""
    init: str | None = None
    """Weights to start from: a bundled name, a file or a run folder."""
    minutes: float | None = None
    """Train for about this long. A short trial turns it into a number of steps, once."""
    steps: int | None = None
    """Train for exactly this many steps."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""
    threads: int | None = None
    """How many CPU threads to use; by default, all. Beside a GPU, they make its batches."""
    recipe: Recipe

    def check(self) -> None:
        """Raise the mistakes that show without reading the data."""
        find_trainable(self.model)
        RunFolder(self.out).check_unused()
        check_length(self.steps, self.minutes)
        check_threads(self.threads)
        self.recipe.check(self.model)
        if self.init:
            find_weights(self.init)

    def arguments(self) -> list[str]:
        """Those of `pfnet train` that say the same, less the defaults."""
        defaults = Options(data="", out=Path(), model="", recipe=default_recipe(self.model))
        words, usual = [], defaults.flat()
        for name, value in self.flat().items():
            flag = name.replace("_", "-")
            if value == usual[name]:
                continue
            if isinstance(value, bool):
                words.append(f"--{'' if value else 'no-'}{flag}")
            elif isinstance(value, tuple):
                words += [f"--{flag}", *value]
            else:  # joined where the value could pass for an option
                text = str(value)
                words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
        return words

    def flat(self) -> dict[str, Any]:
        """Its fields and the recipe's, by name."""
        values = asdict(self)
        return values | values.pop("recipe")

    @classmethod
    def from_flat(cls, values: dict[str, Any]) -> "Options":
        return TypeAdapter(cls).validate_python(values | {"recipe": values})

    @classmethod
    def schemas(cls) -> dict[str, dict[str, Any]]:
        """For each name of `flat`, its JSON schema, with its help as the description."""
        schema = TypeAdapter(cls).json_schema()
        del schema["properties"]["recipe"]
        return schema["properties"] | schema["$defs"]["Recipe"]["properties"]


def check_length(steps: int | None, minutes: float | None) -> None:
    lengths = [length for length in (steps, minutes) if length is not None]
    if len(lengths) > 1 or not all(0 < length < math.inf for length in lengths):
        raise PFNetError("Give either steps or minutes, as a number above 0.")


def check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise PFNetError("The number of threads must be at least 1.")
