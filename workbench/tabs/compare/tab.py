"""The panes and their controls."""

from PySide6.QtWidgets import QWidget

from workbench.state.workspace import Workspace
from workbench.tabs.banner import Banner
from workbench.tabs.colouring_panel import ColouringPanel
from workbench.tabs.compare.globe import GlobePanel
from workbench.tabs.compare.pane_panel import PanePanel
from workbench.tabs.compare.view import CompareView
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.tabs.crop_panel import CropPanel
from workbench.tabs.stepping import step_actions
from workbench.tabs.tab import Menus, Tab, side_panel, stacked
from workbench.viewer.renderer import Renderer


class CompareTab(Tab):
    hints = "Click any pane to cut  ·  they share crop and camera  ·  Ctrl+E exports a figure"
    showing = "compare"
    view: CompareView

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__()
        self._explorer = workspace.explorer
        self.view, self.banner = CompareView(workspace, renderer), Banner()
        self.pane_panel, self.globe_panel = PanePanel(workspace), GlobePanel(workspace, self.view)
        self.crop_panel = CropPanel(workspace.explorer, self.view)
        self._colourings = ColouringPanel(workspace.look)
        self._steps = step_actions(self, workspace.library)
        self._frame = new_action(self, "Frame the shape", "F", self.view.frame_shape)
        self._name, shape_row = new_label(role="title"), QWidget()
        self._name.setMinimumWidth(1)
        column(shape_row, row(self._name, None, *map(new_button, self._steps)))
        controls = side_panel(
            shape_row, self.pane_panel, self.crop_panel, self._colourings, self.globe_panel
        )
        self.lay_out(
            stacked(self.banner, self.view, stretched=self.view), controls, widths=(1100, 330)
        )
        self.shown.connect(workspace.comparison.watch)
        workspace.viewpoints.failed.connect(self.banner.say)
        workspace.library.failed.connect(self.banner.say)
        workspace.explorer.shape_changed.connect(self._name_shape)
        self._name_shape()

    def menus(self) -> Menus:
        return {
            "&Shape": [self._steps],
            "&Crop": self.crop_panel.menu_groups,
            "&Panes": [
                self.pane_panel.menu_actions,
                self._colourings.menu_actions,
                [self.globe_panel.sweep],
            ],
            "&View": [[self._frame]],
        }

    def _name_shape(self) -> None:
        if shape := self._explorer.shape:
            self._name.setText(
                f"{shape.entry.category} {shape.entry.id.removeprefix('sample-')[:12]}"
            )
