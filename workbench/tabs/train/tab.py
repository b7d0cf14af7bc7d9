"""The form, the curves and preview, and the runs, side by side."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter

from workbench.state.workspace import Workspace
from workbench.tabs.tab import Menus, Tab
from workbench.tabs.train.form import TrainForm
from workbench.tabs.train.preview import PreviewPanel
from workbench.tabs.train.run_panel import RunPanel
from workbench.theme import Theme
from workbench.viewer.renderer import Renderer

_POLL_MS = 1000


class TrainTab(Tab):
    hints = (
        "Hover over a field for its help  ·  a run goes on when the window closes  ·  "
        "tick runs to overlay their curves"
    )

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        from workbench.tabs.train.curves import Curves  # pyqtgraph would slow every start

        super().__init__()
        self.form, self.run_panel = TrainForm(workspace), RunPanel(workspace)
        self.curves, self.preview = Curves(workspace), PreviewPanel(workspace.runs, renderer)
        self.view = self.preview.view
        middle = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        for part in (self.curves, self.preview):
            middle.addWidget(part)
        middle.setSizes([500, 400])
        self.lay_out(self.form, middle, self.run_panel, widths=(340, 800, 290))
        self._runs, self._watch = workspace.runs, QTimer(self, interval=_POLL_MS)
        self._watch.timeout.connect(self._runs.poll)

    def showEvent(self, event: object) -> None:
        self._watch.start()
        self._runs.poll()

    def hideEvent(self, event: object) -> None:
        self._watch.stop()

    def menus(self) -> Menus:
        return {
            "&Run": [self.form.menu_actions, *self.run_panel.menu_groups],
            "&View": [self.curves.menu_actions],
        }

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.curves.set_theme(theme)
