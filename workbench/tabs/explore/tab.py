"""The browser, the view and the controls, side by side."""

from workbench.state.workspace import Workspace
from workbench.tabs.banner import Banner
from workbench.tabs.colouring_panel import ColouringPanel
from workbench.tabs.crop_panel import CropPanel
from workbench.tabs.explore.browser import Browser
from workbench.tabs.explore.layer_panel import LayerPanel
from workbench.tabs.explore.level_bar import LevelBar
from workbench.tabs.explore.model_panel import ModelPanel
from workbench.tabs.explore.shape_view import ShapeView
from workbench.tabs.tab import Menus, Tab, side_panel, stacked
from workbench.viewer.renderer import Renderer


class ExploreTab(Tab):
    hints = (
        "Click the shape to cut  ·  drag the ring to move the cut  ·  click a new point for its "
        "family  ·  left-drag orbits, right-drag pans, the wheel zooms, F frames"
    )
    showing = "explore"
    view: ShapeView

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__()
        self.browser = Browser(workspace.library)
        self.data_banner, self.model_banner = banners = Banner(), Banner()
        self.view = ShapeView(workspace, renderer)
        self.level_bar = LevelBar(workspace)
        self.crop_panel = CropPanel(workspace.explorer, self.view)
        self.layer_panel = LayerPanel(workspace)
        self.colourings = ColouringPanel(workspace.look)
        self.model_panel = ModelPanel(workspace.explorer)
        self.lay_out(
            self.browser,
            stacked(*banners, self.view, self.level_bar, stretched=self.view),
            side_panel(self.model_panel, self.crop_panel, self.layer_panel, self.colourings),
            widths=(300, 800, 320),
        )
        workspace.library.failed.connect(self.data_banner.say)
        workspace.library.noted.connect(self._say_what_was_left_out)
        workspace.library.opening.connect(self.data_banner.hide)
        workspace.explorer.failed.connect(self.model_banner.say)
        workspace.explorer.model_chosen.connect(self.model_banner.hide)

    def menus(self) -> Menus:
        return {
            "&Shape": [self.browser.menu_actions],
            "&Crop": [
                *self.crop_panel.menu_groups,
                [self.view.remove_part, self.model_panel.next_seed],
            ],
            "&Layers": [self.colourings.menu_actions, *self.layer_panel.menu_groups],
            "&View": [self.view.menu_actions, self.level_bar.menu_actions],
        }

    def _say_what_was_left_out(self, notes: list[str]) -> None:
        more = f" The Train tab lists {len(notes) - 1:,} more." * (len(notes) > 1)
        self.data_banner.say(f"Left out: {notes[0]}{more}")
