"""`pfnet evaluate`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import tyro
from rich.table import Table

from pfnet_core.cli.terminal import new_table, open_with_progress, progress_bar, show
from pfnet_core.datasets import SAMPLES, Dataset, Split
from pfnet_core.evaluation import published
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.evaluation.protocols import Protocol, make_cases
from pfnet_core.evaluation.report import UNITS, Report, Score
from pfnet_core.evaluation.scoring import evaluate
from pfnet_core.models import DEFAULT_MODEL, load_model
from pfnet_core.models.model import Model


@dataclass(frozen=True, kw_only=True)
class Evaluate:
    """Score a model on a data set, by category."""

    model: str = DEFAULT_MODEL
    """A bundled name, a weights file or a run folder."""
    data: str
    """ShapeNet-Part's folder or zip, or "samples"."""
    protocol: Protocol = "paper"
    """The paper's five crops; or crops of any place and size, with a rough hole."""
    split: Split = "test"
    """Choose between models on val; report on test."""
    json: bool = False
    """Print JSON in place of the table."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Evaluate, args=argv, prog="pfnet evaluate")
    model = load_model(options.model, options.device)
    dataset = open_with_progress(options.data)
    report = score_with_progress(model, dataset, options.protocol, options.split)
    setting = {
        "model": options.model,
        "data": dataset.name,
        "split": options.split,
        "protocol": options.protocol,
    }
    if options.json:
        print(json.dumps(setting | report.to_dict(), indent=2))
        return
    title = "{model} on {data}, {split} split, protocol {protocol}".format_map(setting)
    mean = f"The mean is unweighted, over {', '.join(report.averaged)}."
    as_published = (options.protocol, options.split) == (
        "paper",
        "test",
    ) and options.data != SAMPLES
    show([title, _table(report, beside_published=as_published), UNITS, mean])


def score_with_progress(model: Model, dataset: Dataset, protocol: Protocol, split: Split) -> Report:
    shapes = dataset.read(dataset.indices(split))
    with progress_bar() as bar:
        tracked = bar.track(shapes, description=f"Scoring under {protocol}")
        return evaluate(model, make_cases(tracked, protocol))


def _table(report: Report, *, beside_published: bool) -> Table:
    papers_column = ["hole, published"] if beside_published else []
    table = new_table(["category", "shapes", "hole", *papers_column, "whole", "F@.01", "F@.02"])

    def add_row(name: str, score: Score, papers: Errors | None) -> None:
        errors = [score.hole, *([papers or "-"] if beside_published else []), score.whole]
        f_scores = [f"{score.f_score_01:.3f}", f"{score.f_score_02:.3f}"]
        table.add_row(name, str(score.shapes), *map(str, errors), *f_scores)

    for category, score in report.categories.items():
        add_row(category, score, published.HOLE.get(category))
    table.add_section()
    comparable = set(report.averaged) == set(published.HOLE)
    add_row("mean", report.mean, published.MEAN_HOLE if comparable else None)
    return table
