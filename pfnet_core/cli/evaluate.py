"""`pfnet evaluate`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from pfnet_core.cli.terminal import drawn, open_with_progress, progress_bar, show
from pfnet_core.datasets import Dataset, Subset
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.contest import cars_of, pcn_beside, score_methods
from pfnet_core.evaluation.conventions import own_protocol
from pfnet_core.evaluation.export import board_as_text
from pfnet_core.evaluation.leaderboard import tables_of, title_of
from pfnet_core.evaluation.matching import References
from pfnet_core.evaluation.methods import FolderMethod, Method, ModelMethod, folder_names
from pfnet_core.evaluation.overlap import trained_on
from pfnet_core.evaluation.protocols import Protocol, is_pair
from pfnet_core.evaluation.results import save_inputs
from pfnet_core.evaluation.suite import Suite
from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL, load_locator, load_model

REPEATABLE = ("--model", "--results")


@dataclass(frozen=True, kw_only=True)
class Evaluate:
    """Score models and other methods' results on a data set, by category."""

    data: str
    """A benchmark's folder, ShapeNet-Part, a folder of shapes or of pairs, or "samples"."""
    model: tyro.conf.UseAppendAction[tuple[str, ...]] = ()
    """A bundled name, a weights file or a run folder. Without it or --results: any-scan under
    stored and corners, and otherwise attention-pyramid."""
    results: tyro.conf.UseAppendAction[tuple[Path, ...]] = ()
    """A folder of clouds that were made elsewhere, as CATEGORY/ID.pcd in any format."""
    protocol: Protocol | None = None
    """The paper's five crops; any crop, with a rough hole; any viewpoint, with a rough hole or
    none; a depth view, upright or in any pose; the data's own partial clouds; or ShapeNet-55's
    cuts. By default the benchmark's own, or else paper."""
    split: Subset | None = None
    """Choose between models on val; report on test. By default test, or all of a folder of pairs
    that has no split folders and that no model has trained on."""
    per_category: int | None = None
    """Score only the first so many shapes of each category."""
    save_inputs: Path | None = None
    """Write the protocol's inputs to this new folder, for other methods to run on."""
    pcn: str | None = None
    """For KITTI's MMD: PCN's folder, unless it lies beside KITTI's."""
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
    methods: list[Method] = [_model(source, options) for source in options.model]
    dataset = open_with_progress(options.data)
    protocol = options.protocol or own_protocol(dataset)
    if not (methods or options.results or options.save_inputs):
        methods = [_model(SCAN_MODEL if is_pair(protocol) else DEFAULT_MODEL, options)]
    has_splits = dataset.has_own_splits or any(trained_on(m.training, dataset) for m in methods)
    split = options.split or ("test" if has_splits else "all")
    suite = Suite(dataset, protocol, split, options.per_category)
    names = folder_names(options.results, options.model)
    methods += [FolderMethod(*each, suite) for each in zip(names, options.results, strict=True)]
    if folder := options.save_inputs:
        with progress_bar() as bar:
            save_inputs(suite, folder, bar.track(suite.keys, description="Writing the inputs"))
        print(f"Wrote {len(suite.keys):,} inputs to {folder}.", file=sys.stderr)
    if methods:
        _score(suite, methods, options)


def _model(source: str, options: Evaluate) -> ModelMethod:
    model = load_model(source, options.device)
    if options.raw:
        model.settles = False
    if options.locator:
        model.locator = load_locator(options.locator, options.device)
    return ModelMethod(source, model, give_category=options.give_category)


def _score(suite: Suite, methods: Sequence[Method], options: Evaluate) -> None:
    references = _references(suite.dataset, options.pcn)
    with progress_bar() as bar:
        board = score_methods(
            suite,
            methods,
            references=references,
            track=lambda keys: bar.track(keys, description=f"Scoring under {suite.protocol}"),
            raw=options.raw,
            category_given=options.give_category,
        )
    for name, keys in board.missing.items():
        print(f"Missing from {name}: {', '.join(map(str, keys))}", file=sys.stderr)
    if options.json or options.format:
        print(board_as_text(board, f".{options.format or 'json'}"), end="")
    else:
        show([title_of(board), *drawn(tables_of(board))])


def _references(dataset: Dataset, pcn: str | None) -> References | None:
    if dataset.has_truth:
        if pcn:
            raise PFNetError(f"--pcn is for KITTI's MMD, and {dataset.name} has its own truth.")
        return None
    if not (pcn := pcn or pcn_beside(dataset)):
        print("For MMD, give PCN's folder with --pcn.", file=sys.stderr)
        return None
    cars = cars_of(open_with_progress(pcn))
    with progress_bar() as bar:
        return References(bar.track(cars, description="Reading PCN's cars"))
