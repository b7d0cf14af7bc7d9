"""What describes a run: the options that start it, and the plan in its folder. Needs no torch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config

from pfnet_core.datasets import BUILT_IN, Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.models.loading import find_weights
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe, find_trainable
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_json, to_json
from pfnet_core.storage.run_folder import FORMAT_VERSION, RunFolder


@with_config(ConfigDict(use_attribute_docstrings=True))
@dataclass(frozen=True, kw_only=True)
class Options:
    """Train a model. To continue a run instead: pfnet train --resume RUN."""

    model: str = DEFAULT_MODEL
    """The network and its size, as `pfnet models` lists them. It decides the recipe's defaults."""
    data: tuple[str, ...]
    """Benchmarks, folders of shapes or pairs, or samples, solids, props, organics or prisms."""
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
    """How many CPU threads to use; by default, all."""
    recipe: Recipe

    def check(self) -> None:
        """Raise the mistakes that show without reading the data."""
        spec = find_trainable(self.model)
        RunFolder(self.out).check_unused()
        check_length(self.steps, self.minutes)
        check_threads(self.threads)
        spec.check(self.recipe)
        check_data(len(self.data), self.recipe)
        if self.init:
            find_weights(self.init)

    def arguments(self) -> list[str]:
        """Those of `pfnet train` that say the same, less the defaults."""
        defaults = Options(data=(), out=Path(), model="", recipe=default_recipe(self.model))
        words, usual = [], defaults.flat()
        for name, value in self.flat().items():
            flag = name.replace("_", "-")
            if value == usual[name]:
                continue
            if isinstance(value, bool):
                words.append(f"--{'' if value else 'no-'}{flag}")
                continue
            texts = list(map(str, value if isinstance(value, tuple) else [value]))
            if len(texts) == 1 and texts[0].startswith("-"):  # it could pass for an option
                words.append(f"--{flag}={texts[0]}")
            elif name == "data":
                words += [f"--{flag}", *("./" * text.startswith("-") + text for text in texts)]
            else:
                words += [f"--{flag}", *texts]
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


@dataclass(frozen=True)
class DataRecord:
    """What a run remembers of one of its data sets."""

    source: str
    name: str
    fingerprint: str

    @classmethod
    def of(cls, dataset: Dataset) -> "DataRecord":
        return cls(dataset.source, dataset.name, dataset.fingerprint)

    @property
    def has_moved(self) -> bool:
        return self.source not in BUILT_IN and not Path(self.source).exists()


@dataclass(frozen=True)
class Plan:
    """Everything that decides a run's result."""

    model: str
    config: dict[str, Any]
    """The network's own, so that a run outlives changes to the model's preset."""
    data: tuple[DataRecord, ...]
    recipe: Recipe
    steps: int
    started_from: dict[str, Any] | None
    """How the first weights had been trained, if they were not random."""
    threads: int | None = None
    """Resuming is exact only with as many."""
    id: str | None = None
    """Its checkpoint has the same. Older runs have none."""
    data_edition: int = 1
    """Of the rules that read and split its folders. Runs of the first do not say so."""

    @classmethod
    def read(cls, folder: RunFolder) -> "Plan":
        folder.check_is_run()
        file = folder.plan_file
        return from_json(cls, file.read_bytes(), file, FORMAT_VERSION, _from_version_1)

    def write(self, folder: RunFolder) -> None:
        with replacing(folder.plan_file) as temporary:
            temporary.write_text(to_json(self, FORMAT_VERSION), encoding="utf-8")

    @property
    def data_name(self) -> str:
        return " + ".join(each.name for each in self.data)

    def open_data(self, moved: Sequence[str], opener: Callable[..., Dataset]) -> list[Dataset]:
        """Its data sets, in order. `moved` says where any of them now are, in any order."""
        open_one = partial(opener, edition=self.data_edition)
        given = {dataset.fingerprint: dataset for dataset in map(open_one, moved)}
        for fingerprint, dataset in given.items():
            if all(fingerprint != each.fingerprint for each in self.data):
                raise _other_data(dataset.source)
        for each in self.data:
            if each.has_moved and each.fingerprint not in given:
                raise PFNetError(
                    f"The run's data is no longer at {each.source}: say where it is with --data."
                )
        return [given.get(each.fingerprint) or open_one(each.source) for each in self.data]

    def check_same_data(self, datasets: Sequence[Dataset]) -> None:
        if len(datasets) != len(self.data):
            raise _other_data(" + ".join(dataset.source for dataset in datasets))
        for dataset, record in zip(datasets, self.data, strict=True):
            if dataset.fingerprint != record.fingerprint:
                raise _other_data(dataset.source)

    def provenance(self, step: int, seconds: float) -> dict[str, Any]:
        """What a weights file says of its training. The data's path stays out of it."""
        return {
            "data": self.data_name,
            "data_fingerprint": " + ".join(each.fingerprint for each in self.data),
            "recipe": asdict(self.recipe),
            "step": step,
            "steps": self.steps,
            "minutes": round(seconds / 60, 1),
            "started_from": self.started_from,
        }


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It had one data set, in three fields."""
    old = {"source": "data", "name": "data_name", "fingerprint": "data_fingerprint"}
    return fields | {"data": [{name: fields.get(key) for name, key in old.items()}]}


def _other_data(source: str) -> PFNetError:
    return PFNetError(
        f"{source} is not the data that the run was started on: restore that, or start a new run "
        "from this one's weights."
    )


def check_data(count: int, recipe: Recipe) -> None:
    if not count:
        raise PFNetError("Give at least one data set to train on.")
    if len(recipe.data_shares) not in (0, count):
        raise PFNetError(
            f"Give one data share for each data set, or none: {count}, "
            f"not {len(recipe.data_shares)}."
        )


def check_length(steps: int | None, minutes: float | None) -> None:
    lengths = [length for length in (steps, minutes) if length is not None]
    if len(lengths) > 1 or not all(0 < length < math.inf for length in lengths):
        raise PFNetError("Give either steps or minutes, as a number above 0.")


def check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise PFNetError("The number of threads must be at least 1.")
