"""`pfnet export`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tyro

from pfnet_core.cli.terminal import open_with_progress, progress_bar
from pfnet_core.datasets import Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.models.loading import load_any
from pfnet_core.models.registry import default_recipe
from pfnet_core.models.trained import Trained
from pfnet_core.tasks.task import task_of


@dataclass(frozen=True, kw_only=True)
class Export:
    """Write a model as one float16 weights file."""

    model: str
    """A run folder or a weights file."""
    out: Path
    """A new .safetensors file."""
    data: str | None = None
    """Score the float16 weights on this data set's test split, and store the scores with them."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Export, args=argv, prog="pfnet export")
    if options.out.suffix != ".safetensors":
        raise PFNetError(f"The name {options.out} should end in .safetensors.")
    if options.out.exists():
        raise PFNetError(f"{options.out} already exists: choose another name, or delete it.")
    model = load_any(options.model, options.device)
    dataset = open_with_progress(options.data) if options.data else None
    model.save(options.out, half=True)
    if dataset is not None:
        halved = load_any(options.out, options.device)
        halved.save(options.out, half=True, scores=_test_scores(halved, dataset))
    print(f"Wrote {options.out} ({options.out.stat().st_size / 1e6:.1f} MB).")


def _test_scores(model: Trained, dataset: Dataset) -> dict[str, Any]:
    task, shapes = (
        task_of(model.network, default_recipe(model.name)),
        dataset.read(dataset.indices("test")),
    )
    with progress_bar() as bar:
        return task.scores(model, shapes, lambda each, text: bar.track(each, description=text))
