"""A scored depth view, with the points that the model added to it."""

from PySide6.QtWidgets import QCheckBox, QWidget

from pfnet_core.storage.previews import Preview
from workbench.scene import Spheres, rgb
from workbench.state import palette
from workbench.state.compare.evaluator import Evaluator
from workbench.tabs.controls import column, new_label, row
from workbench.viewer.renderer import Renderer
from workbench.viewer.viewport import Viewport

_RADIUS = 0.012
_COLOURS = (palette.INPUT, palette.REMOVED, palette.LEVELS[-1])


class ReplayPanel(QWidget):
    def __init__(self, evaluator: Evaluator, renderer: Renderer) -> None:
        super().__init__()
        self._evaluator, self.view = evaluator, Viewport(renderer)
        self.caption, self._truth = new_label(role="faint"), QCheckBox("Missing points")
        bar = row(self.caption, None, self._truth)
        bar.setContentsMargins(12, 6, 12, 6)
        column(self, self.view, bar).setStretch(0, 1)
        evaluator.replayed.connect(self._draw)
        self._truth.toggled.connect(self._draw)
        self._draw()

    def _draw(self) -> None:
        replay, scene = self._evaluator.replay, {}
        if replay:
            self.caption.setText(f"{len(replay.generated[0]):,} points added")
            scene = {
                name: Spheres.of(points, _RADIUS, rgb(colour))
                for name, (points,), colour in zip(Preview._fields, replay, _COLOURS, strict=True)
                if len(points) and (name != "missing" or self._truth.isChecked())
            }
        else:
            self.caption.setText("Completing…" if self._evaluator.replaying else "Choose a shape")
        self.view.show_scenes([scene])
