"""A run's completions of fixed validation shapes, with a slider over its training."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from pfnet_core.storage.previews import Preview
from workbench.processes.worker import Job
from workbench.scene import Spheres, rgb
from workbench.state import palette
from workbench.state.train.runs import Runs
from workbench.tabs.controls import column, new_label, new_slider, row
from workbench.viewer.renderer import Renderer
from workbench.viewer.viewport import Viewport

_RADIUS, _LONE_RADIUS = 0.02, 0.08
_COLOURS = (palette.INPUT, palette.MISSING, palette.RESULT)


class PreviewPanel(QWidget):
    def __init__(self, runs: Runs, renderer: Renderer) -> None:
        super().__init__()
        self._runs, self.view = runs, Viewport(renderer)
        self.view.setMinimumHeight(170)
        self.view.set_camera(self.view.camera.zoomed(1.2))
        self._file: Path | None = None
        self._preview: Preview | None = None
        self.slider = new_slider("Go back in time. At the right end it follows the run.", 0, 0)
        self.slider.setPageStep(1)
        self.step, self._truth = new_label(role="faint"), QCheckBox("Truth")
        bar = row(new_label("Validation shapes"), self.slider, self.step, self._truth, spacing=10)
        bar.setContentsMargins(8, 0, 8, 6)
        column(self, self.view, bar).setStretch(0, 1)
        runs.changed.connect(self._follow_run)
        self.slider.valueChanged.connect(self._load)
        self._truth.toggled.connect(self._draw)

    def _follow_run(self) -> None:
        at_end, view = self.slider.value() == self.slider.maximum(), self._runs.view
        self.slider.setMaximum(max(len(view.previews if view else ()) - 1, 0))
        if at_end:
            self.slider.setValue(self.slider.maximum())
        self._load()

    def _load(self) -> None:
        view = self._runs.view
        step = (
            view.previews[min(self.slider.value(), len(view.previews) - 1)]
            if view and view.previews
            else None
        )
        file = view.folder.preview_file(step) if view and step is not None else None
        if file == self._file:
            return
        self._file = file
        self.step.setText("" if step is None else f"step {step:,}")
        if file is None:
            self._take(None)
        else:
            job = Job(partial(Preview.read, file), self._take, lambda _: self._take(None))
            self._runs.reader.submit(job, "preview")

    def _take(self, preview: Preview | None) -> None:
        self._preview = preview if self._file else None
        self._draw()

    def _draw(self) -> None:
        self.view.show_scenes(
            [
                {
                    name: Spheres.of(
                        points, _RADIUS if len(points) > 1 else _LONE_RADIUS, rgb(colour)
                    )
                    for name, points, colour in zip(Preview._fields, shape, _COLOURS, strict=True)
                    if len(points) and (name != "missing" or self._truth.isChecked())
                }
                for shape in zip(*self._preview or (), strict=True)
            ]
        )
