"""The card in the view that names the parts, scores them, and isolates or removes one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout, QWidget

from pfnet_core.evaluation.metrics import part_ious
from pfnet_core.taxonomy import CATEGORIES, CATEGORY_OF_PART, PART_NAMES, UNLABELLED
from workbench.state.layers import INPUT, PREDICTED_PART, TRUE_PART, Layer
from workbench.state.palette import PARTS, part_colour
from workbench.state.result import Result
from workbench.state.session import Session
from workbench.tabs.controls import column, new_action, new_button, new_label, new_toggle

_MARGIN = 12


class PartLegend(QFrame):
    def __init__(self, session: Session, view: QWidget) -> None:
        super().__init__(view)
        self._session, self._view, self._parts = session, view, range(0)
        self.setProperty("role", "card")
        # Or a click beside a button would cut the shape behind the card.
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.caption, self._in_line = new_label(role="faint"), False
        self._grid = grid = QGridLayout()
        grid.setVerticalSpacing(2)
        self._headings = [new_label(text, "faint") for text in ("IoU of", "input", "new")]
        self.rows = []
        for number in range(len(PARTS)):
            name = new_toggle("", "Show this part alone")
            name.setProperty("role", "legend")
            name.clicked.connect(partial(self._isolate, number))
            remove = partial(self._remove, number)
            cut = new_button(new_action(self, "Remove this part", "", remove, icon="content-cut"))
            self.rows.append((name, new_label(), new_label(), cut))
        for line, widgets in enumerate([self._headings, *self.rows]):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place)
        self._layout = column(self, self.caption, grid)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self._arrange(in_line=False)
        self.hide()

    def resizeEvent(self, event: object = None) -> None:
        """Keep to the view's corner."""
        below = 1 if self._in_line else _MARGIN
        self.move(_MARGIN, self._view.height() - self.height() - below)

    def refresh(self, result: Result | None, *, in_line: bool) -> None:
        """`in_line`, it has the names alone, side by side."""
        if in_line != self._in_line:
            self._arrange(in_line=in_line)
        look = self._session.look
        self.setVisible(
            bool(result and result.labelled_by and look.by_part and not look.shows_grids)
        )
        if not (result and result.completion and self.isVisibleTo(self._view)):
            return
        given = result.layers[INPUT]
        first = given.quantities.get(look.colouring, given.quantities[PREDICTED_PART]).values.min()
        first = given.quantities[PREDICTED_PART].values[0] if first == UNLABELLED else first
        self._parts = range(0) if first == UNLABELLED else CATEGORIES[CATEGORY_OF_PART[first]].parts
        guess = result.completion.predicted_category or f"none of the {len(CATEGORIES)} categories"
        about = f"It predicts {guess}" if result.segments else "The chosen model does not segment"
        self.caption.setText(f"Parts by {result.labelled_by}\n{about}")
        self.caption.setVisible(not in_line)
        ious = [self._ious(layer) for layer in (given, result.answer)]
        scored = any(ious) and not in_line
        for heading in self._headings:
            heading.setVisible(scored)
        for number, (name, *scores, cut) in enumerate(self.rows):
            for widget in (name, *scores, cut):
                widget.setVisible(number < len(self._parts) and (scored or widget is name))
        for part, (name, *scores, cut) in zip(self._parts, self.rows, strict=False):
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(part_colour(part)))
            name.setIcon(QIcon(swatch))
            name.setText(PART_NAMES[part])
            name.setChecked(look.isolated_part == part)
            for label, by_part in zip(scores, ious, strict=True):
                label.setText(f"{by_part[part]:.0%}" if part in by_part else "-")
            cut.setEnabled(self._session.can_remove(part))

    def _arrange(self, *, in_line: bool) -> None:
        self._in_line, margin = in_line, 0 if in_line else 8
        self._layout.setContentsMargins(margin, margin, margin, margin)
        for number, (name, *_) in enumerate(self.rows):
            self._grid.addWidget(name, *((1, 4 + number) if in_line else (1 + number, 0)))

    def _ious(self, layer: Layer | None) -> dict[int, float]:
        said, true = (layer.values(name) if layer else None for name in (PREDICTED_PART, TRUE_PART))
        if said is None or true is None or UNLABELLED in true:
            return {}
        ious = part_ious(said, true, self._parts)
        return {part: iou for part, iou in ious.items() if part in said or part in true}

    def _remove(self, number: int) -> None:
        self._session.remove_part(self._parts[number])

    def _isolate(self, number: int) -> None:
        part = self._parts[number]
        self._session.show(isolated_part=None if part == self._session.look.isolated_part else part)
