"""The card in the view that names the parts, scores them, and isolates or removes one."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QWidget

from pfnet_core.taxonomy import CATEGORIES
from workbench.state.appearance import Colouring
from workbench.state.outcome import Outcome
from workbench.state.palette import part_colour
from workbench.state.parts import PartSummary, part_name, summarise_parts
from workbench.state.workspace import Workspace
from workbench.tabs.controls import column, new_action, new_button, new_label

_MAX_PARTS = 6
_MARGIN = 12


class PartLegend(QFrame):
    def __init__(self, workspace: Workspace, view: QWidget) -> None:
        super().__init__(view)
        self._workspace, self._view = workspace, view
        self._shown: tuple[Outcome | None, Colouring, int | None] | None = None
        self.setProperty("role", "card")
        # Or a click beside a button would cut the shape behind the card.
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.caption = new_label(role="faint")
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for place, heading in enumerate(("IoU of", "input", "new")):
            grid.addWidget(new_label(heading, "faint"), 0, place, Qt.AlignmentFlag.AlignRight)
        self.rows = [PartRow(workspace, grid, line) for line in range(1, _MAX_PARTS + 1)]
        column(self, self.caption, grid, margin=8)
        workspace.changed.connect(self._refresh)
        self.hide()

    def keep_in_corner(self) -> None:
        self.adjustSize()
        self.move(_MARGIN, self._view.height() - self.height() - _MARGIN)

    def _refresh(self) -> None:
        outcome, look = self._workspace.explorer.outcome, self._workspace.look
        on_grids = look.shows_grids and outcome and outcome.completion.grids
        wanted = look.colouring.by_part and not on_grids
        state = (outcome if wanted else None, look.colouring, look.isolated_part)
        if state == self._shown:  # as on every frame of an animation
            return
        self._shown = state
        summaries = summarise_parts(outcome) if outcome and wanted else []
        self.setVisible(bool(outcome and wanted and outcome.labelled_by))
        if outcome and wanted and outcome.labelled_by:
            self.caption.setText(_caption(outcome, look.colouring))
            for number, row in enumerate(self.rows):
                row.show(summaries[number] if number < len(summaries) else None)
            self.keep_in_corner()


class PartRow:
    def __init__(self, workspace: Workspace, grid: QGridLayout, line: int) -> None:
        self._workspace, self._part = workspace, 0
        self.name = QPushButton()
        self.name.setCheckable(True)
        self.name.setProperty("role", "legend")
        self.name.setToolTip("Show this part alone")
        self.name.clicked.connect(self._isolate)
        self.scores = [new_label(), new_label()]
        remove = new_action(self.name, "Remove this part", "", self._remove, icon="content-cut")
        self.remove = new_button(remove)
        grid.addWidget(self.name, line, 0)
        for place, widget in enumerate([*self.scores, self.remove], 1):
            grid.addWidget(widget, line, place, Qt.AlignmentFlag.AlignRight)

    def show(self, summary: PartSummary | None) -> None:
        for widget in (self.name, *self.scores, self.remove):
            widget.setVisible(summary is not None)
        if summary is None:
            return
        self._part = summary.part
        swatch = QPixmap(12, 12)
        swatch.fill(QColor(part_colour(summary.part)))
        self.name.setIcon(QIcon(swatch))
        self.name.setText(part_name(summary.part))
        self.name.setChecked(self._workspace.look.isolated_part == summary.part)
        for label, iou in zip(self.scores, (summary.input_iou, summary.generated_iou), strict=True):
            label.setText("-" if iou is None else f"{100 * iou:.0f}%")
        self.remove.setEnabled(self._workspace.explorer.can_remove(summary.part))

    def _remove(self) -> None:
        self._workspace.explorer.remove_part(self._part)

    def _isolate(self, isolated: bool) -> None:
        self._workspace.look.isolate(self._part if isolated else None)


def _caption(outcome: Outcome, colouring: Colouring) -> str:
    shown = {
        Colouring.TRUE_PART: "True parts; IoU of",
        Colouring.WRONG_PART: "Wrong parts, as named by",
    }.get(colouring, "Parts by")
    lines = [f"{shown} {outcome.labelled_by}"]
    if guess := outcome.completion.predicted_category:
        lines.append(f"It predicts the category {guess}")
    elif outcome.segments:
        lines.append(f"It predicts none of the {len(CATEGORIES)} categories")
    else:
        lines.append("The chosen model does not segment")
    return "\n".join(lines)
