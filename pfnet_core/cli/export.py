"""`pfnet export`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tyro

from pfnet_core.cli.terminal import open_with_progress, progress_bar
from pfnet_core.datasets import Shape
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
    per_category: int | None = None
    """Score only the first so many shapes of each category. The scores then say so."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Export, args=argv, prog="pfnet export")
    if options.out.suffix != ".safetensors":
        raise PFNetError(f"The name {options.out} should end in .safetensors.")
    if options.out.exists():
        raise PFNetError(f"{options.out} already exists: choose another name, or delete it.")
    if options.per_category is not None and not options.data:
        raise PFNetError("--per-category needs --data to score on.")
    model, shapes = load_any(options.model, options.device), []
    if options.data:
        dataset = open_with_progress(options.data)
        shapes = dataset.read_lazily(dataset.indices("test", options.per_category))
    model.save(options.out, half=True)
    if shapes:
        halved = load_any(options.out, options.device)
        scores = _test_scores(halved, shapes)
        if options.per_category:
            scores["per_category"] = options.per_category
        halved.save(options.out, half=True, scores=scores)
    print(f"Wrote {options.out} ({options.out.stat().st_size / 1e6:.1f} MB).")
    if model.training.get("step") == 0:
        print("These are the weights that its run started from: latest.safetensors has the last.")


def _test_scores(model: Trained, shapes: Sequence[Shape]) -> dict[str, Any]:
    task = task_of(model.network, default_recipe(model.name))
    with progress_bar() as bar:
        return task.scores(model, shapes, lambda each, text: bar.track(each, description=text))
