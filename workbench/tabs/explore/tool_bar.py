"""The strip above the view: its tools, undo, and the camera."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from workbench.state.session import Session
from workbench.tabs.controls import column, new_action, new_button, row
from workbench.tabs.tools import Tool
from workbench.tabs.view import View

_SIDES = {"Front": (0, 0), "Side": (90, 0), "Top": (90, 90)}


class ToolBar(QWidget):
    def __init__(self, session: Session, view: View) -> None:
        super().__init__()
        self._session, self._view, act = session, view, partial(new_action, self)
        self.tools = {
            tool: act(
                f"{tool.name.capitalize()}: {text.lower()}", key, take, icon=icon, checkable=True
            )
            for tool in Tool
            for (key, icon, text), take in [(tool.value, partial(self._take, tool))]
        }
        self._undo = act("Undo", QKeySequence.StandardKey.Undo, session.undo, icon="undo")
        self._redo = act("Redo", "Ctrl+Shift+Z Ctrl+Y", session.redo, icon="redo")
        self._clear = act("Put the tool down, and show all", "Esc", self._show_all)
        frame = act("Frame everything", "F", view.frame_all, icon="fit-to-screen-outline")
        sides = [
            act(f"{name} view, or its opposite", f"Alt+{number}", partial(view.look_from, *angles))
            for number, (name, angles) in enumerate(_SIDES.items(), 1)
        ]
        self._flat = act(
            "Orthographic view", "Shift+O", self._flatten, icon="cube-outline", checkable=True
        )
        self.edit_groups = [[self._undo, self._redo], [*self.tools.values(), self._clear]]
        self.view_actions = [frame, *sides, self._flat]
        named = (Tool.CUT, Tool.MARK, Tool.TEST, Tool.INSPECT)
        line = row(
            *(new_button(self.tools[tool], tool.name.capitalize()) for tool in named),
            *map(new_button, (self._undo, self._redo)),
            None,
            *map(new_button, sides, _SIDES),
            *map(new_button, (self._flat, frame)),
        )
        column(self, line, margin=6)
        for signal in (session.changed, view.tools.changed):
            signal.connect(self._refresh)
        view.camera_moved.connect(lambda: self._flat.setChecked(view.camera.orthographic))

    def _take(self, tool: Tool) -> None:
        """Choosing the tool in hand puts it down."""
        tools = self._view.tools
        tools.put_down() if tools.tool is tool else tools.take(tool)

    def _flatten(self) -> None:
        camera = self._view.camera
        self._view.set_camera(replace(camera, orthographic=not camera.orthographic))

    def _show_all(self) -> None:
        if not self._session.look.selected:
            self._view.tools.put_down()
        self._session.show(selected=None, isolated_part=None)
        self._view.setFocus()  # so that letter keys are shortcuts again

    def _refresh(self) -> None:
        for tool, action in self.tools.items():
            action.setChecked(tool is self._view.tools.tool)
        self._undo.setEnabled(self._session.history.can_undo)
        self._redo.setEnabled(self._session.history.can_redo)
