"""The scan tab's left side: the file, its pose, and cleaning it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QWidget

from pfnet_core import Pose
from pfnet_core.scans.edits import RemoveOutliers
from pfnet_core.scans.posing import turned
from workbench.state.scan.session import ScanSession
from workbench.state.scan.setup import Digest, rotation_of
from workbench.tabs.controls import column, new_action, new_button, new_label, new_slider, row
from workbench.tabs.scan.view import ScanView, Tool

_SIZE_UNIT = 0.1


def tool_action(view: ScanView, tool: Tool, text: str, key: str, icon: str) -> QAction:
    """Choosing the tool in hand puts it down."""
    action = new_action(
        view,
        text,
        key,
        lambda: view.set_tool(Tool.MARK if view.tool is tool else tool),
        icon=icon,
        checkable=True,
    )
    view.tool_changed.connect(lambda: action.setChecked(view.tool is tool))
    action.setChecked(view.tool is tool)
    return action


def choice_box(session: ScanSession, name: str, text: str, key: str) -> tuple[QCheckBox, QAction]:
    box = QCheckBox(text)
    box.clicked.connect(lambda on: session.choose(**{name: on}))
    session.changed.connect(lambda: box.setChecked(getattr(session.choices, name)))
    action = new_action(box, f"Show or hide: {text.lower()}", key, box.click)
    box.setToolTip(action.toolTip())
    return box, action


class FilePanel(QWidget):
    def __init__(self, session: ScanSession) -> None:
        super().__init__()
        self._session, self.summary = session, new_label(wrap=True)
        self._colours, colours = choice_box(session, "shows_colours", "The file's colours", "C")
        self.menu_actions = [colours]
        self._size = new_slider("Point size", 3, 30, 10)
        self._size.valueChanged.connect(lambda size: session.choose(point_size=size * _SIZE_UNIT))
        column(
            self,
            new_label("SCAN", "heading"),
            self.summary,
            self._colours,
            row(new_label("Point size"), self._size, spacing=8),
        )
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        digest = self._session.digest
        self.summary.setText(_describe(digest) if digest else "None is open.")
        self._colours.setVisible(digest is not None and digest.colours is not None)
        self._size.setValue(round(self._session.choices.point_size / _SIZE_UNIT))


class PosePanel(QWidget):
    def __init__(self, session: ScanSession, view: ScanView) -> None:
        super().__init__()
        self._session = session
        self._ups = {
            axis: new_action(
                self,
                f"The file's {axis.upper()} is up",
                axis,
                partial(session.set_pose, Pose.with_up(axis)),
                checkable=True,
            )
            for axis in "xyz"
        }
        self._found = new_action(
            self,
            "The pose that the model finds",
            "U",
            partial(session.set_pose, None),
            icon="auto-fix",
            checkable=True,
        )
        level = tool_action(view, Tool.LEVEL, "Level by three clicks", "3", "angle-right")
        free = tool_action(view, Tool.TURN, "Turn freely", "R", "rotate-orbit")
        quarter = new_action(
            self,
            "Turn a quarter about the up axis",
            "Q",
            self._turn((0, 1, 0), 90),
            icon="rotate-left",
        )
        flip = new_action(
            self, "Turn upside down", "Shift+Q", self._turn((1, 0, 0), 180), icon="flip-vertical"
        )
        guide, show_guide = choice_box(session, "shows_guide", "A guide shape", "G")
        self.menu_groups = [
            list(self._ups.values()),
            [self._found, level, free, quarter, flip],
            [show_guide],
        ]
        column(
            self,
            new_label("1 · POSE", "heading"),
            row(
                new_label("Up axis"),
                *(new_button(action, axis.upper()) for axis, action in self._ups.items()),
            ),
            row(new_button(self._found, "Automatic"), new_button(level, "Level")),
            row(new_button(free, "Turn"), new_button(quarter, "90°"), new_button(flip, "Flip")),
            guide,
        )
        session.changed.connect(self._refresh)

    def _turn(self, axis: tuple[int, int, int], degrees: int) -> Callable[[], None]:
        return lambda: self._session.set_pose(turned(self._session.pose, axis, degrees))

    def _refresh(self) -> None:
        self._found.setChecked(self._session.setup.rotation is None)
        for axis, action in self._ups.items():
            action.setChecked(self._session.setup.rotation == rotation_of(Pose.with_up(axis)))


class CleanPanel(QWidget):
    def __init__(self, session: ScanSession, view: ScanView) -> None:
        super().__init__()
        self._session, self._view = session, view
        box = tool_action(view, Tool.BOX, "Select with a box", "B", "select")
        lasso = tool_action(view, Tool.LASSO, "Select with a lasso", "L", "lasso")
        self._keep = new_action(
            self, "Keep only the selection", "K", partial(self._apply, keep=True)
        )
        self._delete = new_action(
            self, "Delete the selection", "Del Backspace", partial(self._apply, keep=False)
        )
        cancel = new_action(self, "Put the tool down", "Esc", partial(view.set_tool, Tool.MARK))
        outliers = new_action(self, "Remove outliers", "O", partial(session.edit, RemoveOutliers()))
        self._undo = new_action(
            self, "Undo", QKeySequence.StandardKey.Undo, session.undo, icon="undo"
        )
        self._redo = new_action(self, "Redo", "Ctrl+Shift+Z Ctrl+Y", session.redo, icon="redo")
        self.menu_groups = [
            [self._undo, self._redo],
            [box, lasso, cancel],
            [self._keep, self._delete, outliers],
        ]
        last = row(
            new_button(outliers, outliers.text()), new_button(self._undo), new_button(self._redo)
        )
        last.setStretch(0, 1)
        column(
            self,
            new_label("2 · CLEAN", "heading"),
            row(new_button(box, "Box"), new_button(lasso, "Lasso")),
            row(new_button(self._keep, "Keep"), new_button(self._delete, "Delete")),
            last,
        )
        session.changed.connect(self._refresh)

    def _apply(self, *, keep: bool) -> None:
        if selection := self._session.selection:
            self._session.edit(replace(selection, keep=keep))
            self._view.set_tool(Tool.MARK)

    def _refresh(self) -> None:
        for action in (self._keep, self._delete):
            action.setEnabled(self._session.selection is not None)
        self._undo.setEnabled(self._session.history.can_undo)
        self._redo.setEnabled(self._session.history.can_redo)


def _describe(digest: Digest) -> str:
    lines = [f"{digest.measured_count:,} points" + ", sampled from a mesh" * digest.from_mesh]
    if len(digest.measured) < digest.measured_count:
        lines.append(f"{len(digest.measured):,} of them are drawn")
    if digest.dropped:
        lines.append(f"{digest.dropped:,} dropped as not finite")
    if digest.accepted_count:
        lines.append(f"{digest.accepted_count:,} new points accepted")
    return "\n".join([*lines, f"Radius {digest.frame.radius:.4g}, in the file's units"])
