"""The buttons that choose what colours mean."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QWidget

from workbench.state.appearance import Appearance, Colouring
from workbench.tabs.controls import column, new_action, new_button, new_label, row

_KEYS = dict(zip(Colouring, "LSMAEW", strict=True))


class ColouringPanel(QWidget):
    def __init__(self, look: Appearance) -> None:
        super().__init__()
        group, actions = QActionGroup(self), {}
        for colouring, key in _KEYS.items():
            text, run = (
                f"Colour by {colouring.value.lower()}",
                partial(look.set_colouring, colouring),
            )
            actions[colouring] = group.addAction(new_action(self, text, key, run, checkable=True))
        self.menu_actions = list(actions.values())
        buttons = [new_button(action, colouring.value) for colouring, action in actions.items()]
        column(self, new_label("COLOUR BY", "heading"), row(*buttons[:3]), row(*buttons[3:]))
        look.colouring_changed.connect(lambda: actions[look.colouring].setChecked(True))
        actions[look.colouring].setChecked(True)
