"""The browser, the view and the controls, side by side."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QSplitter, QWidget

from workbench.state.workspace import Workspace
from workbench.tabs.banner import Banner
from workbench.tabs.controls import column
from workbench.tabs.explore.browser import Browser
from workbench.tabs.explore.crop_panel import CropPanel
from workbench.tabs.explore.layer_panel import LayerPanel
from workbench.tabs.explore.level_bar import LevelBar
from workbench.tabs.explore.model_panel import ModelPanel
from workbench.tabs.explore.shape_view import ShapeView


class ExploreTab(QSplitter):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self.browser = Browser(workspace.library)
        self.data_banner, self.model_banner, self.renderer_banner = banners = (
            Banner(),
            Banner(),
            Banner(),
        )
        self.view = ShapeView(workspace)
        self.level_bar = LevelBar(workspace)
        self.crop_panel = CropPanel(workspace, self.view)
        self.layer_panel = LayerPanel(workspace)
        self.model_panel = ModelPanel(workspace.explorer)

        middle = QWidget()
        stack = column(middle, *banners, self.view, self.level_bar)
        stack.setSpacing(0)
        stack.setStretchFactor(self.view, 1)
        controls = QWidget()
        panels = column(controls, self.model_panel, self.crop_panel, self.layer_panel, margin=12)
        panels.setSpacing(18)
        panels.addStretch(1)
        scrolling = QScrollArea(widgetResizable=True)
        scrolling.setWidget(controls)
        scrolling.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scrolling.setMinimumWidth(controls.minimumSizeHint().width() + 12)

        for pane in (self.browser, middle, scrolling):
            self.addWidget(pane)
        self.setStretchFactor(1, 1)
        self.setSizes([300, 800, 310])

        workspace.library.failed.connect(self.data_banner.say)
        workspace.library.opening.connect(self.data_banner.hide)
        workspace.explorer.failed.connect(self.model_banner.say)
        workspace.explorer.model_chosen.connect(self.model_banner.hide)
        self.view.renderer_failed.connect(
            lambda reason: self.renderer_banner.say(reason, retry=self.view.retry_open3d)
        )
