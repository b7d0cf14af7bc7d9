"""`pfnet export`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import tyro

from pfnet_core.cli.evaluate import score_with_progress
from pfnet_core.cli.terminal import open_with_progress
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.protocols import PROTOCOLS
from pfnet_core.models import load_model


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
    model = load_model(options.model, options.device)
    dataset = open_with_progress(options.data) if options.data else None
    model.save(options.out, half=True)
    if dataset is not None:
        halved = load_model(options.out, options.device)
        scores: dict[str, object] = {
            protocol: asdict(score_with_progress(halved, dataset, protocol, "test").mean.hole)
            for protocol in PROTOCOLS
        }
        halved.save(options.out, half=True, scores=scores)
    print(f"Wrote {options.out} ({options.out.stat().st_size / 1e6:.1f} MB).")
