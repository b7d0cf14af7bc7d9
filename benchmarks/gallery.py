"""The picture in docs/results.md: python -m benchmarks.gallery DATA OUT.png."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import tyro

from pfnet_core import load_model
from pfnet_core.datasets import Split, open_dataset
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.evaluation.protocols import Case, make_cases
from pfnet_core.evaluation.scoring import answer
from pfnet_core.geometry import Points
from pfnet_core.models import DEFAULT_MODEL
from workbench.figures.sheet import Legend, Panel, Sheet
from workbench.scene import Spheres, rgb
from workbench.state import palette
from workbench.viewer.camera import Camera

_COLUMNS = 6
_WORST = 8
_COLOURS = {"input": palette.INPUT, "generated": palette.LEVELS[-1], "removed": palette.REMOVED}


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
        error = Distances.between(points, case.removed).errors.total
        by_category[case.entry.category].append(Scored(error, case, points))
    ranked = [sorted(each, key=lambda scored: scored.error) for each in by_category.values()]
    worst = sorted((each[-1] for each in ranked), key=lambda scored: -scored.error)[:_WORST]
    panels = [_panel(each[len(each) // 2], "median", ("input", "generated")) for each in ranked]
    panels += [_panel(scored, "worst", tuple(_COLOURS)) for scored in worst]
    height = 290 * math.ceil(len(panels) / _COLUMNS)
    sheet = Sheet(panels, Legend(_COLOURS), _COLUMNS).draw(1620, height, transparent=False)
    sheet.convert("RGB").quantize().save(out)


def _panel(scored: Scored, rank: str, layers: tuple[str, ...]) -> Panel:
    case = scored.case
    clouds = {"input": case.visible, "generated": scored.generated, "removed": case.removed}
    scene = {name: Spheres.of(clouds[name], 0.013, rgb(_COLOURS[name])) for name in layers}
    x, _, z = case.crop.position
    camera = Camera(yaw=math.atan2(z, x) + 0.6)
    camera = camera.framing(Spheres.joined(list(scene.values())).centres, margin=1.0)
    return Panel(scene, camera, case.entry.category, f"{rank}: {scored.error:.2f}")


if __name__ == "__main__":
    tyro.cli(main)
