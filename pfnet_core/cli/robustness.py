"""`pfnet robustness`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from pfnet_core.cli.checks import check_outputs, listed, printed_suffix
from pfnet_core.cli.terminal import drawn, open_with_progress, progress_bar, show
from pfnet_core.datasets import Subset
from pfnet_core.evaluation.export import tables_as_text
from pfnet_core.evaluation.overlap import default_split, overlap_note
from pfnet_core.evaluation.robustness import CORRUPTIONS, CURVE_SUFFIXES, UNITS, measure_robustness
from pfnet_core.evaluation.suite import Suite
from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL, load_model

REPEATABLE = ("--model",)


@dataclass(frozen=True, kw_only=True)
class Robustness:
    """Each model's error as noise, tilt, sparsity and the missing share grow."""

    data: str
    """A benchmark's folder, ShapeNet-Part, a folder of shapes or of pairs, or "samples"."""
    model: tyro.conf.UseAppendAction[tuple[tuple[str, ...], ...]] = ()
    """Bundled names, weights or run folders. By default any-scan and attention-pyramid."""
    out: Path | None = None
    """Draw the curves into this new PDF, SVG or PNG file."""
    split: Subset | None = None
    """Choose between models on val; report on test. By default as for pfnet evaluate."""
    per_category: int = 5
    """How many shapes of each category to take. Each is completed 17 times."""
    json: bool = False
    """Print JSON in place of the tables."""
    format: Literal["md", "tex"] | None = None
    """Print the tables as Markdown or LaTeX."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Robustness, args=argv, prog="pfnet robustness")
    suffix = printed_suffix(options.json, options.format)
    check_outputs(filter(None, [options.out]), CURVE_SUFFIXES)
    sources = listed("--model", options.model) or [SCAN_MODEL, DEFAULT_MODEL]
    models = {source: load_model(source, options.device) for source in sources}
    dataset = open_with_progress(options.data)
    split = options.split or default_split(dataset, (each.training for each in models.values()))
    suite = Suite(dataset, "rough", split, options.per_category)
    with progress_bar() as bar:
        shapes = bar.track(dataset.read_lazily(suite.indices), description="Scoring")
        result = measure_robustness(models, shapes)
    notes = [overlap_note(n, each.training, dataset, suite.split) for n, each in models.items()]
    caveats, title = list(filter(None, notes)), f"Robustness on {suite}"
    if options.json:
        curves = {
            name: {"levels": CORRUPTIONS[name].levels, "errors": errors}
            for name, errors in result.errors.items()
        }
        about = {"title": title, "units": UNITS, "shapes": result.shapes, "caveats": caveats}
        print(json.dumps(about | curves, indent=2))
    elif suffix:
        print(tables_as_text(title, result.tables(caveats), suffix), end="")
    else:
        show([title, *drawn(result.tables(caveats))])
    if options.out:
        result.draw(options.out)
