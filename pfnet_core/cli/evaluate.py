"""`pfnet evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import tyro

from pfnet_core.cli.terminal import new_table, open_with_progress, progress_bar, show
from pfnet_core.datasets import Split
from pfnet_core.evaluation import published
from pfnet_core.evaluation.export import Evaluation, Setting
from pfnet_core.evaluation.protocols import Protocol
from pfnet_core.evaluation.scoring import evaluate_under
from pfnet_core.models import DEFAULT_MODEL, load_locator, load_model


@dataclass(frozen=True, kw_only=True)
class Evaluate:
    """Score a model on a data set, by category."""

    model: str = DEFAULT_MODEL
    """A bundled name, a weights file or a run folder."""
    data: str
    """ShapeNet-Part's folder or zip, a folder of your own shapes, "samples" or "solids"."""
    protocol: Protocol = "paper"
    """The paper's five crops; any crop, with a rough hole; any viewpoint, with a rough hole or
    none; or a depth view, upright or in any pose."""
    split: Split = "test"
    """Choose between models on val; report on test."""
    per_category: int | None = None
    """Score only the first so many shapes of each category."""
    give_category: bool = True
    """Tell a segmenting model each cropped shape's category, as published part scores do."""
    raw: bool = False
    """Score the network's own points, with their haze and specks, where the model settles them."""
    locator: str | None = None
    """For blind: a locator's weights or run folder, in place of the bundled one."""
    json: bool = False
    """Print JSON in place of the table."""
    format: Literal["csv", "md", "tex"] | None = None
    """Print the table as CSV, Markdown or LaTeX."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Evaluate, args=argv, prog="pfnet evaluate")
    model = load_model(options.model, options.device)
    if options.raw:
        model.settles = False
    if options.locator:
        model.locator = load_locator(options.locator, options.device)
    dataset = open_with_progress(options.data)
    protocol, split, per_category = options.protocol, options.split, options.per_category
    shapes = dataset.read(dataset.indices(split, per_category))
    with progress_bar() as bar:
        tracked = bar.track(shapes, description=f"Scoring under {protocol}")
        report = evaluate_under(protocol, model, tracked, give_category=options.give_category)
    setting = Setting(options.model, dataset.name, split, protocol, options.raw, per_category)
    comparable = published.applies(dataset, protocol, split, per_category)
    evaluation = Evaluation(setting, report, comparable)
    if options.json or options.format:
        print(evaluation.as_text(f".{options.format or 'json'}"), end="")
        return
    table = evaluation.table
    drawn = new_table(table.headings)
    for number, row in enumerate(table.rows, 2):
        drawn.add_row(*row, end_section=number == len(table.rows))
    show([str(setting), drawn, *table.notes])
