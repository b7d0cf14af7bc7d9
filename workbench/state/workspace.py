"""The pieces of state, joined up."""

from PySide6.QtCore import QObject, QSettings, Signal

from workbench.state.appearance import Appearance
from workbench.state.explorer import Explorer
from workbench.state.library import Library


class Workspace(QObject):
    changed = Signal()
    """The picture is out of date."""

    def __init__(self, settings: QSettings, model: str, device: str) -> None:
        super().__init__()
        self.library = Library(settings)
        self.explorer = Explorer(model, device)
        self.look = Appearance()
        self._settings = settings
        self.library.shape_arrived.connect(self.explorer.show_shape)
        self.explorer.outcome_changed.connect(self._take_outcome)
        self.explorer.fresh_cut_completed.connect(self._animate)
        self.look.colouring_changed.connect(self._ask_for_parts)
        self.look.changed.connect(self.changed)

    @property
    def animates_cuts(self) -> bool:
        return bool(self._settings.value("view/animate", True, type=bool))

    def set_animates_cuts(self, animates: bool) -> None:
        self._settings.setValue("view/animate", animates)

    def shut_down(self) -> None:
        self.look.finish_growing()
        self.library.shut_down()
        self.explorer.shut_down()

    def _take_outcome(self) -> None:
        self.look.selected = None
        if self.explorer.outcome is None:  # another shape or model, with other parts
            self.look.isolated_part = None
        if self.explorer.outcome:
            self.look.declare_layers(self.explorer.outcome)
        self.look.finish_growing()

    def _ask_for_parts(self) -> None:
        self.explorer.want_parts(self.look.colouring.by_part)

    def _animate(self) -> None:
        if self.animates_cuts and not self.look.shows_grids:
            # With every level hidden, the user would see no answer to the click.
            (self.look.grow if self.look.stage else self.look.play)()
