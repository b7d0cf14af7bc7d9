"""Panes with one camera, one crop and one colour range."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from workbench.scene import Scene, rgb
from workbench.state.appearance import Appearance, Colouring
from workbench.state.compare.panes import Pane, pane_caption, pane_scene
from workbench.state.layers import bare_cut
from workbench.state.outcome import Outcome
from workbench.state.workspace import Workspace
from workbench.tabs.crop_view import CropView
from workbench.tabs.overlays import Overlay
from workbench.theme import Theme
from workbench.viewer.renderer import Renderer

_SCALES = {
    Colouring.ACCURACY: "To the nearest true point",
    Colouring.COMPLETENESS: "To the nearest new point",
}


class CompareView(CropView):
    margin = 1.3  # for the captions

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__(workspace.explorer, renderer)
        self._comparison, self._look = workspace.comparison, workspace.look
        self._comparison.changed.connect(self._rebuild)
        self.frame_shape()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._rebuild()

    def caption(self, pane: Pane) -> str:
        outcome = self._comparison.outcomes.get(pane.model, "working…")
        return (
            outcome if isinstance(outcome, str) else pane_caption(outcome, pane.level, timed=True)
        )

    def paint_overlay(self, painter: QPainter, area: QRectF, pane: int) -> None:
        if self._explorer.shape is None or pane >= len(self._comparison.panes):
            return
        overlay = Overlay(painter, self.camera, area, self.theme)
        overlay.title(self._comparison.panes[pane].title, "")
        self.paint_handles(overlay)
        lines = overlay.caption(self.caption(self._comparison.panes[pane]))
        if pane == 0 and (scale := _SCALES.get(self._look.colouring)):
            Overlay(painter, self.camera, area.adjusted(0, 0, 0, -lines), self.theme).error_legend(
                scale
            )

    def _rebuild(self) -> None:
        self.show_scenes([self._scene(pane) for pane in self._comparison.panes])

    def _scene(self, pane: Pane) -> Scene:
        outcome, shape = self._comparison.outcomes.get(pane.model), self._explorer.shape
        if isinstance(outcome, Outcome):
            return pane_scene(outcome, pane.level, self._look.colouring, rgb(self.theme.ghost))
        return bare_cut(shape, self._explorer.cut, Appearance()) if shape else {}
