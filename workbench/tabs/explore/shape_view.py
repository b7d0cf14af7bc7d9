"""The explore tab's 3D view: layers, families, parts and grids."""

from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from pfnet_core.taxonomy import UNLABELLED
from workbench.scene import rgb
from workbench.state.appearance import Colouring
from workbench.state.layers import bare_cut, build_scene, completeness_layer, grid_scenes
from workbench.state.outcome import Layer
from workbench.state.parts import describe_point
from workbench.state.workspace import Workspace
from workbench.tabs.controls import new_action
from workbench.tabs.crop_view import CropView
from workbench.tabs.explore.part_legend import PartLegend
from workbench.tabs.overlays import Overlay
from workbench.theme import Theme
from workbench.viewer.picking import pick
from workbench.viewer.renderer import Renderer

_SPLIT_NAMES = {"train": "training", "val": "validation", "test": "test"}


class ShapeView(CropView):
    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__(workspace.explorer, renderer)
        self._library, self._look = workspace.library, workspace.look
        self._cursor: QPointF | None = None
        self.legend = PartLegend(workspace, self)
        self._show_all = new_action(self, "Clear the selection", "Esc", self._clear_selection)
        self.menu_actions = [
            new_action(self, "Frame the shape", "F", self.frame_shape),
            self._show_all,
        ]
        self.remove_part = new_action(self, "Remove this part", "Del Backspace", self._remove_part)
        workspace.changed.connect(self._rebuild_scenes)

    @property
    def shows_handles(self) -> bool:
        return super().shows_handles and not self._look.selected and not self._grid_names

    @property
    def hover_text(self) -> str:
        """The part under the cursor, while parts are coloured."""
        hit = self._hovered() if self._look.colouring.by_part else None
        return describe_point(*hit) if hit else ""

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._rebuild_scenes()

    def paint_overlay(self, painter: QPainter, area: QRectF, pane: int) -> None:
        shape, outcome, look = self._explorer.shape, self._explorer.outcome, self._look
        if shape is None:
            return
        overlay = Overlay(painter, self.camera, area, self.theme)
        if self._grid_names:
            (spheres,) = self.scenes[pane].values()
            heavy = f"{len(spheres.radii):,} vertices above {look.grid_threshold:.2f}"
            overlay.title(f"{self._grid_names[pane].capitalize()} grid", heavy)
            return
        entry, sample = shape.entry, self._library.shows_samples
        origin = "generated, not ShapeNet" if sample else f"{_SPLIT_NAMES[entry.split]} split"
        overlay.title(entry.category, f"{entry.id} · {origin}")
        if outcome and look.selected:
            overlay.family(outcome.completion, *look.selected)
        else:
            self.paint_handles(overlay)
        if outcome and look.colouring is Colouring.ACCURACY:
            overlay.error_legend("Distance to the nearest true point")
        elif outcome and look.colouring is Colouring.COMPLETENESS:
            overlay.error_legend(
                f"Distance to the nearest {completeness_layer(outcome, look)} point"
            )
        if self._cursor is not None and (text := self.hover_text):
            overlay.tag(self._cursor, text)

    def click(self, cursor: QPointF) -> None:
        if self._grid_names:
            return
        hit = pick(self.scenes[0], self.camera, (cursor.x(), cursor.y()))
        if hit and hit[0] in self._look.levels:
            self._look.select(hit)
        elif self._look.selected:
            self._look.select(None)
        else:
            super().click(cursor)

    def hover(self, cursor: QPointF) -> None:
        super().hover(cursor)
        self._cursor = cursor
        if self._look.colouring.by_part:
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._cursor = None
        super().mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.legend.keep_in_corner()

    @property
    def _grid_names(self) -> list[str]:
        outcome = self._explorer.outcome
        return list(outcome.completion.grids) if outcome and self._look.shows_grids else []

    def _rebuild_scenes(self) -> None:
        explorer, look = self._explorer, self._look
        # Disabled, Esc is left to the search box.
        self._show_all.setEnabled(look.selected is not None or look.isolated_part is not None)
        if explorer.outcome and self._grid_names:
            self.show_scenes(grid_scenes(explorer.outcome.completion, look.grid_threshold))
        elif explorer.outcome:
            self.show_scenes([build_scene(explorer.outcome, look, rgb(self.theme.ghost))])
        else:
            self.show_scenes(
                [bare_cut(explorer.shape, explorer.cut, look)] if explorer.shape else []
            )

    def _hovered(self) -> tuple[Layer, int] | None:
        outcome, cursor = self._explorer.outcome, self._cursor
        if outcome is None or cursor is None or self._grid_names:
            return None
        hit = pick(self.scenes[0], self.camera, (cursor.x(), cursor.y()))
        return (outcome.layers[hit[0]], hit[1]) if hit else None

    def _remove_part(self) -> None:
        """The one under the cursor, or else the isolated one."""
        hit = self._hovered()
        part = int(hit[0].true_parts[hit[1]]) if hit else self._look.isolated_part
        if part is not None and part != UNLABELLED:
            self._explorer.remove_part(part)

    def _clear_selection(self) -> None:
        self._look.isolated_part = None
        self._look.select(None)
