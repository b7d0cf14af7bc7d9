"""The actions that step through the browser's list of shapes."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from workbench.state.library import Library
from workbench.tabs.controls import new_action


def step_actions(owner: QObject, library: Library) -> list[QAction]:
    return [
        new_action(owner, "Previous shape", "P", lambda: library.step(-1), icon="chevron-left"),
        new_action(owner, "Next shape", "N", lambda: library.step(1), icon="chevron-right"),
        new_action(owner, "Random shape", "R", library.choose_at_random, icon="dice-5-outline"),
    ]
