"""The picture of thin parts in docs/results.md: python -m benchmarks.thin_parts DATA OUT.png."""

from pathlib import Path

import tyro

from benchmarks.pictures import hole_error, panel, save_sheet
from pfnet_core import load_model
from pfnet_core.datasets import Split, open_dataset
from pfnet_core.evaluation.protocols import Case, make_cases
from pfnet_core.evaluation.scoring import answer
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.taxonomy import PART_NAMES, find_category

_PARTS = (
    ("Mug", "handle"),
    ("Bag", "handle"),
    ("Chair", "leg"),
    ("Chair", "arm"),
    ("Table", "leg"),
    ("Lamp", "tube"),
)
_FEWEST, _MOST = 12, 128
"""Of the 512 removed points. A part with more is seldom thin."""
_TURN = 1.1


def main(data: str, out: Path, /, model: str = DEFAULT_MODEL, split: Split = "test") -> None:
    """Of the `paper` and `rough` holes that take each thin part, draw the one of median error."""
    dataset = open_dataset(data)
    shapes = dataset.read(dataset.indices(split))
    cases = [*make_cases(shapes, "paper"), *make_cases(shapes, "rough")]
    raw, settled = load_model(model), load_model(model)
    raw.settles, settled.settles = False, True
    columns = []
    for category, part in _PARTS:
        holes = [case for case in cases if _takes(case, category, part)]
        if not holes:
            raise SystemExit(f"No hole in the {split} split takes a {category}'s {part}.")
        holes.sort(key=lambda case: hole_error(answer(settled, case).points, case))
        case, column = holes[len(holes) // 2], []
        for title, name, each in ((f"{category}: {part}", "raw", raw), (" ", "settled", settled)):
            points = answer(each, case).points
            caption = f"{name}: {hole_error(points, case):.2f}"
            column.append(panel(case, {"generated": points}, title, caption, _TURN))
        columns.append([*column, panel(case, {"removed": case.missing}, " ", "true", _TURN)])
    save_sheet([each for row in zip(*columns, strict=True) for each in row], out)


def _takes(case: Case, category: str, part: str) -> bool:
    """Whether the hole has a quarter or more of the part."""
    number = PART_NAMES.index(part, find_category(category).parts.start)
    gone, left = (int((each == number).sum()) for each in (case.missing_parts, case.partial_parts))
    return _FEWEST <= gone <= _MOST and 3 * gone >= left


if __name__ == "__main__":
    tyro.cli(main)
