"""`pfnet export`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tyro

from pfnet_core.cli.terminal import cases_with_progress, open_with_progress
from pfnet_core.datasets import Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.locating import evaluate_locator
from pfnet_core.evaluation.protocols import TOLD_PROTOCOLS
from pfnet_core.evaluation.scoring import evaluate
from pfnet_core.models.loading import load_any
from pfnet_core.models.locator import Locator
from pfnet_core.models.model import Model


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


def _test_scores(trained: Model | Locator, dataset: Dataset) -> dict[str, Any]:
    if isinstance(trained, Locator):
        with cases_with_progress(dataset, "blind", "test") as cases:
            return {"located": asdict(evaluate_locator(trained, cases))}
    scores: dict[str, Any] = {}
    for protocol in TOLD_PROTOCOLS:
        with cases_with_progress(dataset, protocol, "test") as cases:
            report = evaluate(trained, cases)
        scores[protocol] = report.mean.hole
        if protocol == "paper":
            scores |= {"regenerated": report.mean.regenerated, "parts": report.instance_parts}
    return {name: asdict(score) for name, score in scores.items() if score}
