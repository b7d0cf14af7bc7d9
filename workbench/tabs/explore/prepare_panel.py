"""Standing the object up, cleaning it, and giving it a truth."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from pfnet_core import Pose
from pfnet_core.formats import READABLE
from pfnet_core.scans.edits import RemoveOutliers
from pfnet_core.scans.posing import turned
from workbench.state.document import ScanFile, rotation_of
from workbench.state.layers import TRUE_PART
from workbench.state.session import Session
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.tabs.dialogs import ask_for_file
from workbench.tabs.explore.tool_bar import ToolBar
from workbench.tabs.tools import Tool
from workbench.tabs.view import View

_AXES = {"front": (1, 0, 0), "up": (0, 1, 0), "side": (0, 0, 1)}


class PreparePanel(QWidget):
    def __init__(self, session: Session, view: View, bar: ToolBar) -> None:
        super().__init__()
        self._session, self._view, act = session, view, partial(new_action, self)
        self._poses = {"Automatic": None} | {axis: Pose.with_up(axis) for axis in "XYZ"}
        self._ups = [
            act(text, key, partial(session.set_pose, pose), checkable=True)
            for (name, pose), key in zip(self._poses.items(), "UXYZ", strict=True)
            for text in [f"The file's {name} is up" if pose else "The pose that the model finds"]
        ]
        self.angle = QDoubleSpinBox(minimum=-180, maximum=180, value=90, decimals=1, suffix="°")
        turns = [
            act(
                f"Turn by the angle about the {name} axis",
                f"Shift+{key}",
                partial(self._turn, axis),
            )
            for (name, axis), key in zip(_AXES.items(), "XYZ", strict=True)
        ]
        guide = act("Show or hide a guide shape", "Q", partial(session.toggle, "guide"))
        self._keep = act("Keep only the selection", "K", partial(self._apply, keep=True))
        delete = act("Delete the selection, or the part pointed at", "Del Backspace", self._delete)
        outliers = act("Remove outliers", "O", partial(session.edit, RemoveOutliers()))
        truth = act("Open a reference as the truth…", "Ctrl+T", self._open_reference)
        self._drop = act(
            "Close the reference", "Ctrl+Shift+T", partial(session.change, reference=None)
        )
        self.pose_groups = [self._ups, [*turns, guide]]
        self.edit_groups = [[self._keep, delete, outliers], [truth, self._drop]]
        self.reference = new_label(role="faint", wrap=True)

        def tools(*some: Tool) -> list[QWidget]:
            return [new_button(bar.tools[each], each.name.capitalize()) for each in some]

        column(
            self,
            new_label("POSE", "heading"),
            row(new_label("Up"), *map(new_button, self._ups, self._poses)),
            row(new_label("Turn by"), self.angle, new_label("about"), None, spacing=8),
            row(*map(new_button, turns, _AXES)),
            row(*tools(Tool.TURN, Tool.LEVEL), new_button(guide, "Guide")),
            new_label("\nCLEAN", "heading"),
            row(*tools(Tool.BOX, Tool.LASSO)),
            row(new_button(self._keep, "Keep"), new_button(delete, "Delete")),
            new_button(outliers, outliers.text()),
            new_label("\nJUDGE", "heading"),
            row(new_button(truth, "Reference…"), new_button(self._drop, "Close")),
            self.reference,
            new_button(bar.tools[Tool.TEST], "Test here"),
        )
        session.changed.connect(self._refresh)

    def _turn(self, axis: tuple[int, int, int]) -> None:
        self._session.set_pose(turned(self._session.transform.pose, axis, self.angle.value()))

    def _apply(self, *, keep: bool) -> None:
        if selection := self._session.selection:
            self._session.edit(replace(selection, keep=keep))
            self._view.tools.put_down()

    def _delete(self) -> None:
        session, hit = self._session, self._view.hovered
        if session.selection:
            self._apply(keep=False)
        elif hit and (parts := hit[0].values(TRUE_PART)) is not None:
            session.remove_part(int(parts[hit[2]]))
        elif session.look.isolated_part is not None:
            session.remove_part(session.look.isolated_part)

    def _open_reference(self) -> None:
        file = self._session.document.file
        folder = Path(file.path if file else "").parent
        if path := ask_for_file(self, "Open the complete object", folder, READABLE):
            self._session.change(reference=ScanFile(path))

    def _refresh(self) -> None:
        document = self._session.document
        for action, pose in zip(self._ups, self._poses.values(), strict=True):
            own = pose and rotation_of(pose)
            action.setChecked(np.array_equal(document.rotation or (), own or ()))
        self._keep.setEnabled(self._session.selection is not None)
        self._drop.setEnabled(document.reference is not None)
        usual = "A cloud or mesh of the complete object, in the same coordinates, gives errors."
        self.reference.setText(Path(document.reference.path).name if document.reference else usual)
