"""`pfnet models`."""

import argparse
from collections.abc import Sequence

import torch

from pfnet_core.cli.terminal import new_table, show
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.evaluation.protocols import PROTOCOLS
from pfnet_core.evaluation.report import UNITS
from pfnet_core.models.registry import MODELS
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.storage.weights import read_info


def main(argv: Sequence[str]) -> None:
    description = "List the models, their sizes, and the bundled weights' scores."
    argparse.ArgumentParser("pfnet models", description=description).parse_args(argv)
    table = new_table(["model", "", "parameters", "weights", *PROTOCOLS], text_columns=2)
    for spec in MODELS.values():
        with torch.device("meta"):  # counts without allocating
            parameters = spec.build().parameter_count
        cells = ["none"]
        if file := bundled_weights().get(spec.name):
            scores = read_info(file).scores
            cells = [f"{file.stat().st_size / 1e6:.1f} MB"]
            cells += [str(Errors(**scores[name])) if name in scores else "-" for name in PROTOCOLS]
        table.add_row(spec.name, spec.summary, f"{parameters:,}", *cells)
    show([table, f"Scores are on the hole, on ShapeNet-Part's test split. {UNITS}"])
