"""The list of every scored input."""

import numpy as np

from pfnet_core.evaluation.report import Score
from pfnet_core.evaluation.scans import ScanScore
from pfnet_core.evaluation.scoreboard import Scoreboard
from workbench.state.document import short_name
from workbench.tabs.evaluate.tables import Cell


def shape_table(board: Scoreboard) -> tuple[list[str], list[list[Cell]]]:
    """One method's every measure, or several methods' headline."""
    (first, scores), *others = board.scores.items()
    columns: list[tuple[str, list[Cell]]]
    if others:
        errors = np.array([figures[board.headline] for figures in board.figures.values()])
        columns = list(zip(map(short_name, board.scores), errors.tolist(), strict=True))
        columns.append(("spread", np.ptp(errors, axis=0).tolist()))
    elif board.convention:
        names = [name for name in board.measures if not name.startswith("CD-L2 ")]
        names.sort(key=lambda name: name != board.headline)
        columns = [(name, board.figures[first][name].tolist()) for name in names]
    else:
        rows = list(map(_cells, scores))
        columns = [(name, [each.get(name) for each in rows]) for name in rows[0]]
    shapes = ((key.entry.category, f"{key.entry.id} {key.view}".strip()) for key in board.keys)
    headings, values = zip(*columns, strict=True)
    lines = zip(shapes, *values, strict=True)
    return ["category", "shape", *headings], [[*names, *cells] for names, *cells in lines]


def _cells(score: Score | ScanScore) -> dict[str, Cell]:
    """By heading."""
    if isinstance(score, ScanScore):
        found = {"up found": score.percent_upright, "named": score.category_accuracy}
        return {
            "CD-L1": score.chamfer,
            "CD-L1 input": score.input_chamfer,
            "change": score.chamfer - score.input_chamfer,
            "precision": score.precision,
            "recall": score.recall,
            "F-score": score.f_score,
            **{key: "yes" if hit else "no" for key, hit in found.items() if hit is not None},
        }
    return {
        "sum": score.hole.total,
        "accuracy": score.hole.to_truth,
        "completeness": score.hole.from_truth,
        "F@.02": score.f_score_02,
        "F@.03": score.f_score_03,
        "DCD": score.density_aware,
        "mIoU in": score.parts.input_miou if score.parts else None,
        "% in air": score.percent_in_air,
        "% lone": score.percent_lone,
    }
