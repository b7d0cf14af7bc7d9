"""From a saved scene to sheets: running its models again, with no window."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Transform
from workbench.figures.sheet import Panel, Sheet
from workbench.scene import Legend, Picture, rgb
from workbench.state.comparison import usual_panes
from workbench.state.document import ShapeName
from workbench.state.drawing import Painter, Pane
from workbench.state.jobs import completing, spoiling
from workbench.state.layers import INPUT, TRUTH
from workbench.state.look import levels_of
from workbench.state.result import ModelChoice, Request, Result
from workbench.state.saved import SavedScene
from workbench.state.work import Work
from workbench.theme import LIGHT
from workbench.viewer.camera import Camera

_TURNTABLE_FRAMES, _FRAMES_A_LEVEL, _PAUSE_FRAMES = 48, 10, 4


class Stage:
    def __init__(self, scene: SavedScene, device: str) -> None:
        self._work, self._device = scene.work, device
        self._camera = Camera(**asdict(scene.camera))
        compares = scene.showing == "compare" or (scene.scoring and scene.scoring.panes)
        self._panes = scene.work.panes if compares else ()

    def picture(self) -> Sheet:
        """What the window showed."""
        painter, results = self._solved(self._work, self._panes)
        return self._sheet(self._pictures(painter, results))

    def turntable(self) -> Iterator[Sheet]:
        sheet = self.picture()
        for turn in np.linspace(0, math.tau, _TURNTABLE_FRAMES, endpoint=False):
            camera = replace(self._camera, yaw=self._camera.yaw + turn)
            yield replace(sheet, panels=[replace(panel, camera=camera) for panel in sheet.panels])

    def growth(self) -> Iterator[Sheet]:
        """Level by level, with a pause after each."""
        painter, results = self._solved(self._work, self._panes)
        look = replace(painter.look, selected=None)
        for result in results.values():
            look = look.at_stage(None, result.layers)
        levels = max(len(levels_of(result.layers)) for result in results.values())
        if not levels:
            raise PFNetError("There is no completion whose levels could grow.")
        painter = replace(painter, look=look)
        legend = self._sheet(self._pictures(replace(painter, growth=0), results)).legend
        for level in range(levels):
            for share in [*np.linspace(0, 1, _FRAMES_A_LEVEL), *[1] * _PAUSE_FRAMES]:
                pictures = self._pictures(replace(painter, growth=level + share), results)
                yield replace(self._sheet(pictures), legend=legend)

    def grid(self, shapes: Sequence[ShapeName]) -> Sheet:
        """A line for each shape: its input, each pane's model, and the truth."""
        document, pictures, panels = self._work.document, [], []
        models = [pane for pane in self._work.panes or usual_panes(document) if pane.model]
        panes = (Pane(level=INPUT), *models, Pane(level=TRUTH))
        source = document.source
        own = isinstance(source, ShapeName) and (source.category, source.id)
        for line, shape in enumerate(shapes):
            is_own = (shape.category, shape.id) == own
            other = replace(self._work, document=document.carried_to(shape), frame=None)
            work = self._work if is_own else other
            painter, results = self._solved(work, panes)
            first = next(iter(results.values()))
            points = painter.transform.normalise(spoiling.sample_of(work.document).points)
            camera = self._camera.framing(points, margin=1.0)
            # One measure for the line, or a whole output's error would stand beside a hole's.
            answers = [each.answer for each in results.values() if each.answer]
            against = "complete" if any(each.is_complete for each in answers) else "missing"
            for pane in panes:
                result = results.get(pane.model, first)
                pictures.append(picture := painter.pane(pane, result.layers, result))
                figures = picture.caption.partition(f"{against}: CD ")[2].partition(" ")[0]
                caption = figures if pane.model else shape.category * (pane.level == INPUT)
                panels.append(Panel(picture.scene, camera, pane.title * (line == 0), caption))
        return Sheet(panels, _legend(pictures), columns=len(panes))

    def _solved(self, work: Work, panes: Sequence[Pane]) -> tuple[Painter, dict[str, Result]]:
        sample = spoiling.sample_of(work.document)
        own, results = work.choices.model_for(work.document), {}
        for model in [pane.model for pane in panes if pane.model] or [own]:
            choice = ModelChoice(model, self._device)
            result = completing.solve_pane(
                Request(sample.document, work.choices, choice, work.look.by_part)
            )
            if isinstance(result, str):
                raise PFNetError(result)
            results[model] = result
        transform = Transform(work.frame or sample.frame, next(iter(results.values())).pose)
        return Painter(work.look, transform, rgb(LIGHT.ghost)), results

    def _pictures(self, painter: Painter, results: dict[str, Result]) -> list[Picture]:
        first = next(iter(results.values()))
        if self._panes:
            shown = [(pane, results.get(pane.model, first)) for pane in self._panes]
            return [painter.pane(pane, result.layers, result) for pane, result in shown]
        influence = completing.influence(first.request, first.seed_of(painter.look.selected))
        pictures = painter.pictures(first.layers, first.completion, influence)
        if len(pictures) > 1 or first.request.document.file:
            return pictures
        about = painter.pane(Pane(first.request.model.source), first.layers, first)
        return [replace(pictures[0], title=about.title, caption=about.caption)]

    def _sheet(self, pictures: list[Picture]) -> Sheet:
        panels = [Panel(each.scene, self._camera, each.title, each.caption) for each in pictures]
        return Sheet(panels, _legend(pictures))


def _legend(pictures: list[Picture]) -> Legend:
    """Their scale, or else their swatches, where those of one colour share an entry."""
    names: dict[str, dict[str, None]] = {}
    for legend in (picture.legend for picture in pictures):
        if legend.stops:
            return legend
        for name, colour in legend.swatches.items():
            names.setdefault(colour, {})[name] = None
    return Legend({" / ".join(words): colour for colour, words in names.items()})
