"""From a capture to a surface: its objects, its holes, and the closed mesh."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from pfnet_core.formats import WRITABLE
from workbench.state.layers import FLOOR, OBJECT, RIMS, SURFACE
from workbench.state.result import Findings, ListedHole
from workbench.state.session import Session
from workbench.tabs.controls import (
    column,
    new_action,
    new_button,
    new_check,
    new_choice,
    new_label,
    row,
)
from workbench.tabs.dialogs import ask_where_to_save
from workbench.tabs.explore.tool_bar import ToolBar
from workbench.tabs.tools import Tool
from workbench.tabs.view import View

_MESHES = (".stl", ".ply", ".obj", ".glb")
_MAX_LISTED = 200
_NO_FILE = "Open a scan with Ctrl+O to make its surface."
_SPOILED = "A test has no surface. Ctrl+0 ends it."


class SurfacePanel(QWidget):
    choice_offered = Signal()

    def __init__(self, session: Session, view: View, bar: ToolBar) -> None:
        super().__init__()
        self._session, self._view, act = session, view, partial(new_action, self)
        self._listed: tuple[ListedHole, ...] = ()
        self._offered_choice = False
        self.about_floor, self.measures = new_label(wrap=True), new_label(wrap=True)
        self.measures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.objects = new_choice("Which is shown, and saved as an object or a surface")
        self.objects.activated.connect(lambda: session.choose(subject=self.objects.currentData()))
        self.finds_floor = new_check("Look for a floor", "If not, it is a part of the object")
        self.finds_floor.clicked.connect(self._find_floor)
        self.holes = QListWidget()
        self.holes.setWordWrap(True)
        self.holes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.holes.itemChanged.connect(self._skip)
        self.holes.itemClicked.connect(self._face)
        self._floor = act("Put the floor back", "Shift+P", self._toggle_floor, checkable=True)
        self._rims = act(
            "Show and number the rims", "Shift+N", partial(session.toggle, RIMS), checkable=True
        )
        self._surface = act(
            "Show the closed surface", "Shift+S", self._toggle_surface, checkable=True
        )
        self.menu_actions = [self._floor, self._rims, self._surface]
        self.saving = [
            act("Save the surface as…", "Ctrl+Alt+S", partial(self._save, SURFACE, _MESHES)),
            act("Save the chosen object as…", "Ctrl+Alt+O", partial(self._save, OBJECT, WRITABLE)),
        ]
        column(
            self,
            new_label("OBJECTS", "heading"),
            self.about_floor,
            row(self.objects, new_button(bar.tools[Tool.CHOOSE], "Choose")),
            row(new_button(self._floor, self._floor.text()), new_button(self.saving[1], "Save…")),
            self.finds_floor,
            new_label("\nHOLES", "heading"),
            new_label("Click one to see it; untick to leave it open.", "faint"),
            self.holes,
            new_button(self._rims, self._rims.text()),
            new_label("\nSURFACE", "heading"),
            row(new_button(self._surface, "Show"), new_button(self.saving[0], "Save…")),
            self.measures,
        )
        session.opened.connect(self._start_anew)
        session.changed.connect(self._refresh)
        self._refresh()

    def _start_anew(self) -> None:
        self._offered_choice = False

    def _find_floor(self, finds: bool) -> None:
        self._session.change(finds_floor=finds, skipped=())

    def _toggle_floor(self) -> None:
        self._session.toggle(FLOOR)
        self._view.frame_all()

    def _toggle_surface(self) -> None:
        self._session.choose(surface=not self._session.choices.surface)

    def _skip(self, item: QListWidgetItem) -> None:
        skipped = item.checkState() == Qt.CheckState.Unchecked
        self._session.skip(self.holes.row(item) + 1, skipped=skipped)

    def _face(self, item: QListWidgetItem) -> None:
        session, view, hole = self._session, self._view, self._listed[self.holes.row(item)]
        view.set_camera(view.camera.looking_from(view.direction_of(hole.outward)))
        session.show(session.look.restyled(RIMS, visible=True))

    def _save(self, layer: str, suffixes: tuple[str, ...]) -> None:
        if file := self._session.document.file:
            source, subject = Path(file.path), self._session.choices.subject
            name = f"{source.stem}-{layer}" + f"-{subject}" * bool(subject) + suffixes[0]
            if target := ask_where_to_save(
                self, f"Save the {layer}", source.with_name(name), suffixes
            ):
                self._session.save(target, layer)

    def _refresh(self) -> None:
        session = self._session
        document, choices, shown = (
            session.document,
            session.choices,
            session.look.shown(session.layers),
        )
        found = session.result and session.result.findings
        is_file = bool(session.sample and document.file and not document.is_spoiled)
        for each in (self._surface, self.saving[0], self.finds_floor):
            each.setEnabled(is_file)
        for action, layer in ((self._floor, FLOOR), (self._rims, RIMS)):
            action.setEnabled(layer in session.layers)
            action.setChecked(layer in shown)
        self.finds_floor.setChecked(document.finds_floor)
        self._surface.setChecked(choices.surface)
        found, why_not = found or Findings(), _SPOILED if document.file else _NO_FILE
        self.about_floor.setText(found.floor if is_file else why_not)
        about = found.surface and f"{found.surface.capitalize()}, in the file's units."
        self.measures.setText(
            "Making the surface…" if choices.surface and session.working else about
        )
        self._list_objects(list(found.objects))
        self._list_holes(found.holes[:_MAX_LISTED])

    def _list_objects(self, numbers: list[int]) -> None:
        if [self.objects.itemData(n) for n in range(self.objects.count())] != [None, *numbers]:
            self.objects.clear()
            self.objects.addItem("All objects", None)
            for number in numbers:
                self.objects.addItem(f"Object {number}", number)
        subject = self._session.choices.subject
        self.objects.setCurrentIndex(numbers.index(subject) + 1 if subject in numbers else 0)
        self.objects.setEnabled(len(numbers) > 1)
        self.saving[1].setEnabled(len(numbers) == 1 or subject in numbers)
        if len(numbers) > 1 and not self._offered_choice:
            self._offered_choice = True
            self._view.tools.take(Tool.CHOOSE)
            self.choice_offered.emit()

    def _list_holes(self, holes: tuple[ListedHole, ...]) -> None:
        states, skipped = Qt.CheckState, self._session.document.skipped
        with QSignalBlocker(self.holes):
            if holes != self._listed:
                self._listed = holes
                self.holes.clear()
                self.holes.addItems([hole.text for hole in holes])
            for index, hole in enumerate(holes):
                if hole.may_skip:
                    state = states.Unchecked if index + 1 in skipped else states.Checked
                    self.holes.item(index).setCheckState(state)
