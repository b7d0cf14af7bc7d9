"""`pfnet models`."""

import argparse
from collections.abc import Sequence
from typing import Any

import torch

from pfnet_core.cli.terminal import new_table, show
from pfnet_core.evaluation.locating import Located
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.evaluation.protocols import TOLD_PROTOCOLS, VIEW_PROTOCOLS
from pfnet_core.evaluation.report import UNITS, VIEW_UNITS
from pfnet_core.evaluation.table import VIEW_COLUMNS, view_cell
from pfnet_core.models.loading import named_weights
from pfnet_core.models.registry import all_models
from pfnet_core.models.spec import Kind
from pfnet_core.storage.weights import read_info


def main(argv: Sequence[str]) -> None:
    description = "List the models, their sizes, and the bundled weights' scores."
    argparse.ArgumentParser("pfnet models", description=description).parse_args(argv)
    headings = ["model", "", "parameters", "weights", *TOLD_PROTOCOLS, "mIoU"]
    table = new_table(headings, text_columns=2)
    views = new_table(["model", "protocol", "shapes", *VIEW_COLUMNS], text_columns=2)
    notes = [f"Scores are on the hole, on ShapeNet-Part's test split. {UNITS}"]
    for spec in all_models().values():
        with torch.device("meta"):  # counts without allocating
            parameters = spec.build().parameter_count
        cells = ["not needed" if spec.kind is Kind.RULE else "none"]
        if file := named_weights().get(spec.name):
            scores = read_info(file).scores
            cells = [f"{file.stat().st_size / 1e6:.1f} MB", *_score_cells(scores)]
            for protocol in filter(scores.__contains__, VIEW_PROTOCOLS):
                figures = [view_cell(scores[protocol], heading) or "-" for heading in VIEW_COLUMNS]
                views.add_row(spec.name, protocol, f"{scores[protocol]['shapes']:,}", *figures)
            if count := scores.get("per_category"):
                notes.append(f"{spec.name} is scored on the first {count} shapes of each category.")
            if "located" in scores:
                notes.append(f"{spec.name}, under blind: {Located(**scores['located'])}.")
            if upright := scores.get("percent_upright"):
                notes.append(f"{spec.name}, under view-any-pose: {upright:.1f}% stand upright.")
        table.add_row(spec.name, spec.summary, f"{parameters:,}", *cells)
    show([table, *notes])
    if views.row_count:
        show([views, f"These are on depth views of that split. {VIEW_UNITS}"])


def _score_cells(scores: dict[str, Any]) -> list[str]:
    errors = [str(Errors(**scores[name])) if name in scores else "-" for name in TOLD_PROTOCOLS]
    return [*errors, f"{scores['parts']['input_miou']:.1f}" if "parts" in scores else "-"]
