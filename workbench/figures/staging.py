"""From a saved scene to sheets: running its models again, with no window."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from pfnet_core.datasets import Shape, open_dataset
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Pose, Transform
from workbench.figures.legends import scan_legend, shape_legend
from workbench.figures.sheet import Legend, Panel, Sheet
from workbench.scene import Spheres, rgb
from workbench.state import palette
from workbench.state.appearance import Appearance
from workbench.state.compare.panes import Pane, pane_caption, pane_errors, pane_look, pane_scene
from workbench.state.completing import complete
from workbench.state.cut import Cut
from workbench.state.layers import build_scene, grid_scenes
from workbench.state.outcome import INPUT, REMOVED, ModelChoice, Outcome, Request
from workbench.state.saved import SavedScan, SavedScene
from workbench.state.scan import jobs as scan_jobs
from workbench.state.scan.holding import fingerprint
from workbench.state.scan.layers import scan_scene
from workbench.theme import LIGHT
from workbench.viewer.camera import Camera

_GHOST = rgb(LIGHT.ghost)
_TURNTABLE_FRAMES, _FRAMES_A_LEVEL, _PAUSE_FRAMES = 48, 10, 4


class Stage:
    def __init__(self, scene: SavedScene, device: str) -> None:
        self._scene, self._device = scene, device
        self._camera = Camera(**asdict(scene.camera))

    def picture(self) -> Sheet:
        """What the window showed."""
        scene = self._scene
        if scene.showing == "scan" and scene.scan:
            return self._scan(scene.scan)
        shown = self._shown(self._shapes()[0], scene.cut)
        if (
            scene.showing == "explore"
            and scene.look.shows_grids
            and (grids := shown[0][1].completion.grids)
        ):
            scenes = grid_scenes(shown[0][1].completion, scene.look.grid_threshold)
            panels = [
                Panel(each, self._camera, f"{name} grid")
                for name, each in zip(grids, scenes, strict=True)
            ]
            return Sheet(panels, Legend({"input": palette.INPUT, "added": palette.LEVELS[-1]}))
        return self._sheet(shown)

    def turntable(self) -> Iterator[Sheet]:
        sheet = self.picture()
        for frame in range(_TURNTABLE_FRAMES):
            camera = replace(
                self._camera, yaw=self._camera.yaw + math.tau * frame / _TURNTABLE_FRAMES
            )
            yield replace(sheet, panels=[replace(panel, camera=camera) for panel in sheet.panels])

    def growth(self) -> Iterator[Sheet]:
        """Level by level, with a pause after each."""
        if self._scene.showing == "scan":
            raise PFNetError("Levels grow in the Explore and Compare tabs, not on a scan.")
        shown = self._shown(self._shapes()[0], self._scene.cut)
        for _, _, look in shown:
            look.go_to_stage(len(look.stages), animated=False)
        legend = self._sheet(shown).legend
        for level in range(max(len(look.levels) for _, _, look in shown)):
            for share in [*np.linspace(0, 1, _FRAMES_A_LEVEL), *[1] * _PAUSE_FRAMES]:
                for _, _, look in shown:
                    look.growth = level + share
                yield replace(self._sheet(shown), legend=legend)

    def grid(self, indices: Sequence[int]) -> Sheet:
        """A line for each of the data set's shapes: its input, each pane's model, and the truth."""
        panels, shown, colouring = [], [], self._scene.look.colouring
        for line, shape in enumerate(self._shapes(indices)):
            own = self._scene.shape and shape.entry.id == self._scene.shape.id
            cut = self._scene.cut if own else self._scene.cut.carried_to(shape)
            camera = self._camera.framing(shape.points, margin=1.0)
            outcomes = [(pane, self._outcome(shape, cut, pane.model)) for pane in self._scene.panes]
            shown += [
                (pane, each, pane_look(each, pane.level, colouring)) for pane, each in outcomes
            ]
            _, first, look = shown[-1]
            given, removed = (
                {
                    name: Spheres.of(
                        first.layers[name].points,
                        look.styles[name].radius,
                        rgb(look.styles[name].colour),
                    )
                }
                for name in (INPUT, REMOVED)
            )
            row = [Panel(given, camera, "input", shape.entry.category)]
            for pane, outcome in outcomes:
                errors = pane_errors(outcome, pane.level)
                scene = pane_scene(outcome, pane.level, colouring, _GHOST)
                row.append(Panel(scene, camera, pane.title, f"{errors.total:.2f}"))
            row.append(Panel(given | removed, camera, "truth"))
            panels += [replace(panel, title=panel.title * (line == 0)) for panel in row]
        legend = shape_legend(shown, generic=True)
        if not legend.scale:
            legend.swatches["removed"] = palette.REMOVED
        return Sheet(panels, legend, columns=len(self._scene.panes) + 2)

    def _shapes(self, indices: Sequence[int] = ()) -> list[Shape]:
        assert self._scene.shape is not None
        dataset = open_dataset(self._scene.shape.data)
        return [
            each.drawn() for each in dataset.read(indices or [self._scene.shape.index_in(dataset)])
        ]

    def _outcome(self, shape: Shape, cut: Cut, model: str) -> Outcome:
        scene, choice = self._scene, ModelChoice(model, self._device)
        return complete(
            Request(shape, cut, choice, scene.count, scene.look.colouring.by_part, scene.seed)
        )

    def _shown(self, shape: Shape, cut: Cut) -> list[tuple[Pane, Outcome, Appearance]]:
        scene = self._scene
        if scene.showing == "compare":
            outcomes = [(pane, self._outcome(shape, cut, pane.model)) for pane in scene.panes]
            return [
                (pane, each, pane_look(each, pane.level, scene.look.colouring))
                for pane, each in outcomes
            ]
        outcome, look = self._outcome(shape, cut, scene.model), Appearance()
        look.declare_layers(outcome)
        look.restore(scene.look, outcome)
        return [(Pane(scene.model), outcome, look)]

    def _sheet(self, shown: list[tuple[Pane, Outcome, Appearance]]) -> Sheet:
        panels = [
            Panel(
                build_scene(outcome, look, _GHOST),
                self._camera,
                pane.title,
                pane_caption(outcome, pane.level, timed=False),
            )
            for pane, outcome, look in shown
        ]
        return Sheet(panels, shape_legend(shown, generic=len(shown) > 1))

    def _scan(self, scan: SavedScan) -> Sheet:
        file = replace(scan.file, fingerprint=fingerprint(scan.file.path))
        reply = scan_jobs.complete(file, scan.setup, scan.choices, self._device)
        choices, answer = scan.choices, reply.answer
        digest = scan_jobs.digest(file, scan.setup.edits)
        transform = Transform(scan.frame, scan.setup.pose or reply.found or Pose())
        scene = scan_scene(
            digest,
            transform,
            choices,
            answer,
            _GHOST,
            scan_jobs.guide_shape(answer.completion.category if answer else choices.category),
        )
        legend = scan_legend(scene, choices, answer)
        return Sheet([Panel(scene, self._camera)], legend)
