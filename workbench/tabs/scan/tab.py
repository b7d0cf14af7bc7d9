"""A scan between the steps that it goes through."""

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from workbench.state.scan.setup import ScanFile
from workbench.state.workspace import Workspace
from workbench.tabs.banner import Banner
from workbench.tabs.controls import column, new_action, new_label, row
from workbench.tabs.scan.completing import CompletePanel, SavePanel
from workbench.tabs.scan.preparing import CleanPanel, FilePanel, PosePanel
from workbench.tabs.scan.view import ScanView
from workbench.tabs.tab import Menus, Tab, side_panel, stacked
from workbench.viewer.renderer import Renderer


class ScanTab(Tab):
    hints = (
        "All that is missing is filled, unless you click one place  ·  "
        "left-drag orbits, right-drag pans, the wheel zooms, F frames"
    )
    showing = "scan"
    view: ScanView

    def __init__(self, workspace: Workspace, renderer: Renderer) -> None:
        super().__init__()
        self._session = session = workspace.scan
        self.view, self.banner = ScanView(session, renderer), Banner()
        self.file_panel, self.save_panel = FilePanel(session), SavePanel(workspace)
        self.pose_panel, self.clean_panel = (
            PosePanel(session, self.view),
            CleanPanel(session, self.view),
        )
        self.complete_panel = CompletePanel(workspace, self.view)
        self._frame = new_action(self, "Frame the scan", "F", self.view.frame_shape)

        self._ambiguous, self._question = "", QWidget()
        self.columns, again = (
            QLineEdit(placeholderText="names or numbers, such as: 2, 3, 4"),
            QPushButton("Open"),
        )
        column(
            self._question,
            row(new_label("The columns of x, y and z"), self.columns, again, spacing=8),
            margin=8,
        )
        self._question.hide()
        for signal in (again.clicked, self.columns.returnPressed):
            signal.connect(self._open_with_columns)

        self.lay_out(
            side_panel(self.file_panel, self.pose_panel, self.clean_panel),
            stacked(self.banner, self._question, self.view, stretched=self.view),
            side_panel(self.complete_panel, self.save_panel),
            widths=(260, 880, 300),
        )
        session.failed.connect(self.banner.say)
        session.columns_needed.connect(self._ask_for_columns)
        for widget in (self.banner, self._question):
            session.opened.connect(widget.hide)
        session.changed.connect(self._enable)
        session.changed.emit()

    def menus(self) -> Menus:
        return {
            "&File": [self.save_panel.menu_actions],
            "&Edit": self.clean_panel.menu_groups,
            "&Pose": self.pose_panel.menu_groups,
            "&Complete": self.complete_panel.menu_groups,
            "&View": [[self._frame, *self.file_panel.menu_actions]],
        }

    def _enable(self) -> None:
        for panel in (self.pose_panel, self.clean_panel, self.complete_panel, self.save_panel):
            panel.setEnabled(self._session.digest is not None and not self._session.doing)

    def _ask_for_columns(self, path: str, question: str) -> None:
        self._ambiguous = path
        self.banner.say(question)
        self._question.show()
        self.columns.setFocus()

    def _open_with_columns(self) -> None:
        text = self.columns.text()
        self._session.open(
            ScanFile(self._ambiguous, tuple(text.split("," if "," in text else None)))
        )
        self.view.setFocus()
