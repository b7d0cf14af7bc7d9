"""`pfnet evaluate`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from pfnet_core.cli.checks import check_outputs, listed, printed_suffix
from pfnet_core.cli.terminal import drawn, open_with_progress, progress_bar, show
from pfnet_core.datasets import Dataset, Subset
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.contest import cars_of, pcn_beside, score_methods
from pfnet_core.evaluation.conventions import own_protocol
from pfnet_core.evaluation.export import TABLE_SUFFIXES, board_as_text, write_board
from pfnet_core.evaluation.leaderboard import tables_of, title_of
from pfnet_core.evaluation.matching import References
from pfnet_core.evaluation.methods import (
    FolderMethod,
    Method,
    ModelMethod,
    folder_names,
    holds_results,
)
from pfnet_core.evaluation.overlap import default_split
from pfnet_core.evaluation.protocols import Protocol, is_pair
from pfnet_core.evaluation.results import save_inputs
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.evaluation.suite import Suite
from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL, load_locator, load_model, load_orienter
from pfnet_core.models.any_scan.model import AnyScanModel
from pfnet_core.models.registry import all_models

REPEATABLE = ("--model", "--results", "--out")


@dataclass(frozen=True, kw_only=True)
class Evaluate:
    """Score models and other methods' results on a data set, by category."""

    data: str
    """A benchmark's folder, ShapeNet-Part, a folder of shapes or of pairs, or "samples"."""
    model: tyro.conf.UseAppendAction[tuple[tuple[str, ...], ...]] = ()
    """Bundled names, weights files or run folders. Without it or --results: any-scan under
    stored and corners, and otherwise attention-pyramid."""
    results: tyro.conf.UseAppendAction[tuple[tuple[Path, ...], ...]] = ()
    """Folders of clouds that were made elsewhere, as CATEGORY/ID.pcd in any format."""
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
    orienter: str | None = None
    """For any-scan: an orienter's weights or run folder, in place of the bundled one."""
    json: bool = False
    """Print JSON in place of the table."""
    format: Literal["csv", "md", "tex"] | None = None
    """Print the table as CSV, Markdown or LaTeX."""
    out: tyro.conf.UseAppendAction[tuple[tuple[Path, ...], ...]] = ()
    """Also write the table to these new files: CSV, JSON, Markdown or LaTeX, by their endings."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Evaluate, args=argv, prog="pfnet evaluate")
    sources, folders = listed("--model", options.model), listed("--results", options.results)
    outs = listed("--out", options.out)
    suffix = printed_suffix(options.json, options.format)
    check_outputs(outs, TABLE_SUFFIXES)
    _check_methods(sources, folders, options)
    methods: list[Method] = [_model(source, options) for source in sources]
    dataset = open_with_progress(options.data)
    protocol = options.protocol or own_protocol(dataset)
    if not (methods or folders or options.save_inputs):
        methods = [_model(SCAN_MODEL if is_pair(protocol) else DEFAULT_MODEL, options)]
    split = options.split or default_split(dataset, (each.training for each in methods))
    suite = Suite(dataset, protocol, split, options.per_category)
    names = folder_names(folders, sources)
    methods += [FolderMethod(*each, suite) for each in zip(names, folders, strict=True)]
    if folder := options.save_inputs:
        with progress_bar() as bar:
            save_inputs(suite, folder, bar.track(suite.keys, description="Writing the inputs"))
        print(f"Wrote {len(suite.keys):,} inputs to {folder}.", file=sys.stderr)
    if not methods:
        return
    board = _score(suite, methods, options)
    if suffix:
        print(board_as_text(board, suffix), end="")
    else:
        show([title_of(board), *drawn(tables_of(board))])
    for out in outs:
        write_board(board, out)


def _check_methods(sources: Sequence[str], folders: Sequence[Path], options: Evaluate) -> None:
    for source in filter(holds_results, sources):
        raise PFNetError(f"{source} is no run folder. If it holds clouds, give it to --results.")
    for folder in folders:
        if str(folder) in all_models() and not folder.is_dir():
            raise PFNetError(f"{folder} is a model: give it to --model.")
    changed = options.raw or options.locator or options.orienter
    if not sources and (folders or options.save_inputs) and changed:
        raise PFNetError(
            "--raw, --locator and --orienter change what a model does, and no --model is given."
        )
    if options.save_inputs and options.out and not (sources or folders):
        raise PFNetError("--out needs a --model or --results to score.")


def _model(source: str, options: Evaluate) -> ModelMethod:
    model = load_model(source, options.device)
    if options.raw:
        model.settles = False
    if options.locator:
        model.locator = load_locator(options.locator, options.device)
    if options.orienter:
        if not isinstance(model, AnyScanModel):
            raise PFNetError(f"--orienter is for any-scan, and {source} is a hole model.")
        model.orienter = load_orienter(options.orienter, options.device)
    return ModelMethod(source, model, give_category=options.give_category)


def _score(suite: Suite, methods: Sequence[Method], options: Evaluate) -> Scoreboard:
    # Before the scoring, which can take hours. A folder that has nothing gets an error instead.
    for method in methods:
        missing = [str(key) for key in suite.keys if not method.answers(key)]
        if 0 < len(missing) < len(suite.keys):
            print(f"Missing from {method.name}: {', '.join(missing)}", file=sys.stderr)
    references = _references(suite.dataset, options.pcn)
    with progress_bar() as bar:
        return score_methods(
            suite,
            methods,
            references=references,
            track=lambda keys: bar.track(keys, description=f"Scoring under {suite.protocol}"),
            raw=options.raw,
            category_given=options.give_category,
        )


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
