"""The gallery in docs/results.md: python -m benchmarks.gallery DATA OUT.png."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import tyro

from benchmarks.pictures import hole_error, panel, save_sheet
from pfnet_core import load_model
from pfnet_core.datasets import Split, open_dataset
from pfnet_core.evaluation.protocols import Case, make_cases
from pfnet_core.evaluation.scoring import answer
from pfnet_core.geometry import Points
from pfnet_core.models import DEFAULT_MODEL
from workbench.figures.sheet import Panel

_WORST = 8


class Scored(NamedTuple):
    error: float
    case: Case
    generated: Points


def main(data: str, out: Path, /, model: str = DEFAULT_MODEL, split: Split = "test") -> None:
    """Draw each category's median shape under `paper`, then the worst of the worst categories."""
    dataset, loaded = open_dataset(data), load_model(model)
    by_category: dict[str, list[Scored]] = defaultdict(list)
    for case in make_cases(dataset.read(dataset.indices(split)), "paper"):
        points = answer(loaded, case).points
        by_category[case.entry.category].append(Scored(hole_error(points, case), case, points))
    ranked = [sorted(each, key=lambda scored: scored.error) for each in by_category.values()]
    worst = sorted((each[-1] for each in ranked), key=lambda scored: -scored.error)[:_WORST]
    panels = [_panel(each[len(each) // 2], "median") for each in ranked]
    panels += [_panel(scored, "worst", removed=scored.case.missing) for scored in worst]
    save_sheet(panels, out)


def _panel(scored: Scored, rank: str, **more: Points) -> Panel:
    clouds, caption = {"generated": scored.generated} | more, f"{rank}: {scored.error:.2f}"
    return panel(scored.case, clouds, scored.case.entry.category, caption, turn=0.6)


if __name__ == "__main__":
    tyro.cli(main)
