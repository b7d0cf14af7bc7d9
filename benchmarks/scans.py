"""Real scans in docs/results.md: python -m benchmarks.scans PAIRS.npz [--picture OUT.png].

The file holds `ID/partial` and `ID/complete` for each object.
"""

from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import tyro

from pfnet_core import Completion, NotAnObjectError, complete, load_model
from pfnet_core.evaluation.report import mean_of
from pfnet_core.evaluation.scans import ScanScore, calibration, score_scan
from pfnet_core.geometry import Frame, Points, Transform
from pfnet_core.models import SCAN_MODEL
from workbench.figures.sheet import Panel, Sheet
from workbench.scene import Legend, Spheres, rgb
from workbench.state import palette
from workbench.viewer.camera import Camera

_DRAWN, _COLUMNS, _FRAMES = 12_000, 6, 36
_STRAYS, _NOISE = 0.01, 0.01
"""Shares of the points, and of the radius."""
_LEGEND = Legend({}, "confidence of the new points", "", palette.CONFIDENCE_STOPS, ("0", "1"))


class Scored(NamedTuple):
    name: str
    partial: Points
    truth: Points
    result: Completion | None
    score: ScanScore


def main(
    pairs: Path,
    /,
    model: str = SCAN_MODEL,
    picture: Path | None = None,
    animation: Path | None = None,
    show: tuple[str, ...] = (),
    fault: Literal["strays", "noise"] | None = None,
) -> None:
    """Score each scan's default completion. The picture has `show`, or six from best to worst.

    The animation turns the median one around. A `fault` is in what is completed, and not in what
    is scored.
    """
    loaded, scored = load_model(model), []
    with np.load(pairs) as arrays:
        for name in [key.removesuffix("/partial") for key in arrays if key.endswith("/partial")]:
            partial, truth = arrays[f"{name}/partial"], arrays[f"{name}/complete"]
            try:
                result = complete(_with_fault(partial, fault), model=loaded)
                score = score_scan(partial, result.points, truth, result.confidence)
            except NotAnObjectError:
                result, score = None, score_scan(partial, partial[:0], truth)
            print(f"{name}: {_described(score)}", flush=True)
            scored.append(Scored(name, partial, truth, result, score))
    scores = [each.score for each in scored]
    mean = mean_of(scores)
    print(f"mean: {_described(mean)}; {mean.percent_worse:.1f}% worse")
    print(f"given 0.8, near the truth: {calibration(scores)}%")
    ranked = sorted(scored, key=lambda each: -each.score.f_score)
    if animation:
        _animate(ranked[len(ranked) // 2], animation)
    if picture:
        spread = np.unique(np.linspace(0, len(ranked) - 1, _COLUMNS).round().astype(int))
        _draw(
            [each for each in scored if each.name in show] or [ranked[n] for n in spread], picture
        )


def _with_fault(points: Points, fault: str | None) -> Points:
    rng, frame = np.random.default_rng(0), Frame.of_complete(points)
    if fault == "strays":
        around = rng.uniform(-1.5, 1.5, (round(_STRAYS * len(points)), 3))
        return np.concatenate([points, frame.restore(around)])
    return points + rng.normal(0, _NOISE * frame.radius, points.shape) if fault else points


def _described(score: ScanScore) -> str:
    return f"CD-L1 {score.input_chamfer:.2f} to {score.chamfer:.2f}, F-score {score.f_score:.3f}"


def _draw(scored: list[Scored], out: Path) -> None:
    columns = [_panels(each) for each in scored]
    panels = [panel for row in zip(*columns, strict=True) for panel in row]
    sheet = Sheet(panels, _LEGEND, len(scored)).draw(1620, 900, transparent=False)
    sheet.convert("RGB").quantize().save(out)


def _animate(scored: Scored, out: Path) -> None:
    panels, frames = _panels(scored), []
    for turn in np.linspace(0, 2 * np.pi, _FRAMES, endpoint=False):
        turned = [
            Panel(each.scene, replace(each.camera, yaw=each.camera.yaw + turn), title)
            for each, title in zip(panels, ("one depth view", "completed", "truth"), strict=True)
        ]
        frames.append(Sheet(turned, _LEGEND, 3).draw(840, 340, transparent=False).convert("RGB"))
    frames[0].save(out, save_all=True, append_images=frames[1:], duration=130, loop=0, quality=60)


def _panels(scored: Scored) -> list[Panel]:
    """The scan, its completion and the truth, from a side that shows what is missing."""
    name, partial, truth, result, score = scored
    frame = Frame.of_complete(truth)
    transform = Transform(frame, result.pose) if result else Transform(frame)
    scan, whole = (
        transform.normalise(each[:: len(each) // _DRAWN + 1]) for each in (partial, truth)
    )
    measured = {"measured": Spheres.of(scan, 0.011, rgb(palette.INPUT))}
    completed = dict(measured)
    if result and result.confidence is not None and len(result.points):
        some = slice(None, None, len(partial) // _DRAWN + 1)
        colours = palette.along(palette.CONFIDENCE_STOPS, result.confidence[some])
        completed["new"] = Spheres.of(transform.normalise(result.points[some]), 0.011, colours)
    x, _, z = -scan.mean(axis=0)
    camera = Camera(yaw=np.arctan2(z, x) + 0.9).framing(whole, margin=1.1)
    return [
        Panel(measured, camera, name, f"CD-L1 {score.input_chamfer:.2f}"),
        Panel(completed, camera, "completed", f"CD-L1 {score.chamfer:.2f}, F {score.f_score:.2f}"),
        Panel({"truth": Spheres.of(whole, 0.013, rgb(palette.MISSING))}, camera, "truth"),
    ]


if __name__ == "__main__":
    tyro.cli(main)
