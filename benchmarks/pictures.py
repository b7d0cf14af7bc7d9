"""What the pictures in docs/results.md share."""

import math
from pathlib import Path

from pfnet_core.evaluation.metrics import Distances
from pfnet_core.evaluation.protocols import Case
from pfnet_core.geometry import Points
from workbench.figures.sheet import Panel, Sheet
from workbench.scene import Legend, Spheres, rgb
from workbench.state import palette
from workbench.viewer.camera import Camera

_COLUMNS = 6
_COLOURS = {"input": palette.INPUT, "generated": palette.LEVELS[-1], "removed": palette.MISSING}


def hole_error(generated: Points, case: Case) -> float:
    return Distances.between(generated, case.missing).errors.total


def panel(case: Case, clouds: dict[str, Points], title: str, caption: str, turn: float) -> Panel:
    """The input with `clouds`, seen from `turn` radians beside the crop."""
    clouds = {"input": case.partial} | clouds
    scene = {name: Spheres.of(each, 0.013, rgb(_COLOURS[name])) for name, each in clouds.items()}
    x, _, z = case.crop.position
    camera = Camera(yaw=math.atan2(z, x) + turn)
    camera = camera.framing(Spheres.joined(list(scene.values())).centres, margin=1.0)
    return Panel(scene, camera, title, caption)


def save_sheet(panels: list[Panel], out: Path) -> None:
    height = 290 * math.ceil(len(panels) / _COLUMNS)
    sheet = Sheet(panels, Legend(_COLOURS), _COLUMNS).draw(1620, height, transparent=False)
    sheet.convert("RGB").quantize().save(out)
