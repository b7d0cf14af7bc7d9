"""The crop's controls."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from pfnet_core.datasets import CLOUD_SIZE
from pfnet_core.geometry import PAPER_VIEWPOINTS
from pfnet_core.sensors.crops import LARGEST_SHARE, SMALLEST_SHARE
from workbench.state.explorer import Explorer
from workbench.state.parts import part_name
from workbench.tabs.candidates import CandidateRow
from workbench.tabs.controls import column, new_action, new_button, new_label, row
from workbench.viewer.viewport import Viewport


class CropPanel(QWidget):
    def __init__(self, explorer: Explorer, view: Viewport) -> None:
        super().__init__()
        self._explorer = explorer

        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setToolTip("How much of the shape to remove (− and +)")
        self.size_slider.setRange(round(100 * SMALLEST_SHARE), round(100 * LARGEST_SHARE))
        self.size_slider.setPageStep(5)
        self.size_slider.valueChanged.connect(self._resize_cut)
        self.size_slider.sliderReleased.connect(explorer.commit)
        self._size = new_label()
        self._size.setFixedWidth(self.fontMetrics().horizontalAdvance("50% · 1,024 pts "))
        self._size.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

        self._undo = new_action(
            self, "Undo", QKeySequence.StandardKey.Undo, explorer.undo, icon="undo"
        )
        self._redo = new_action(self, "Redo", "Ctrl+Shift+Z Ctrl+Y", explorer.redo, icon="redo")
        from_here = new_action(
            self,
            "Crop from where I look",
            "C",
            lambda: explorer.cut_from(view.camera.eye),
            icon="eye-outline",
        )
        self._viewpoints = [
            new_action(
                self,
                f"Paper viewpoint {number}: {viewpoint}",
                f"Ctrl+{number}",
                partial(explorer.cut_at, viewpoint, on_surface=False),
                checkable=True,
            )
            for number, viewpoint in enumerate(PAPER_VIEWPOINTS, 1)
        ]
        step, changes = self.size_slider.triggerAction, QSlider.SliderAction
        smaller = new_action(self, "Smaller crop", "-", partial(step, changes.SliderPageStepSub))
        larger = new_action(self, "Larger crop", "+ =", partial(step, changes.SliderPageStepAdd))

        self._marker = QCheckBox("Hole marker")
        self._marker.setToolTip(
            "Where the model is told the hole is. Drag it to mislead the model,\n"
            "or switch it off to have what is missing found. (H)"
        )
        self._marker.clicked.connect(
            lambda on: explorer.set_cut(replace(explorer.cut, blind=not on))
        )
        marker = new_action(self, "Switch the hole marker on or off", "H", self._marker.click)
        self.candidates = CandidateRow(
            lambda hole: explorer.set_cut(replace(explorer.cut, hole=hole, blind=False))
        )
        self._recentre = new_action(self, "Put the hole marker back", "Shift+H", self._reset_hole)

        self.menu_groups = [
            [self._undo, self._redo],
            [from_here, *self._viewpoints],
            [smaller, larger],
            [marker, self._recentre],
        ]
        numbered = [new_button(action, str(n)) for n, action in enumerate(self._viewpoints, 1)]
        look_row = row(
            new_button(from_here, from_here.text()), *map(new_button, self.menu_groups[0])
        )
        look_row.setStretch(0, 1)
        column(
            self,
            new_label("CROP", "heading"),
            row(new_label("Size"), self.size_slider, self._size, spacing=8),
            look_row,
            row(new_label("Paper's viewpoints"), *numbered),
            row(self._marker, None, new_button(self._recentre, "Put back")),
            self.candidates,
        )
        explorer.cut_changed.connect(self._show_cut)
        explorer.outcome_changed.connect(self._show_candidates)
        self._show_cut()

    def _resize_cut(self, percent: int) -> None:
        if percent != self._explorer.cut.percent:
            count = round(CLOUD_SIZE * percent / 100)
            self._explorer.preview(replace(self._explorer.cut, count=count, part=None, hole=None))
            if not self.size_slider.isSliderDown():
                self._explorer.commit()

    def _reset_hole(self) -> None:
        self._explorer.preview(replace(self._explorer.cut, hole=None))
        self._explorer.commit()

    def _show_candidates(self) -> None:
        outcome = self._explorer.outcome
        self.candidates.offer(outcome.completion.estimate if outcome else None)

    def _show_cut(self) -> None:
        cut, history = self._explorer.cut, self._explorer.history
        self.size_slider.setValue(cut.percent)
        size = f"{cut.percent}% · {cut.count:,} pts"
        self._size.setText(size if cut.part is None else f"the {part_name(cut.part)}")
        self._marker.setChecked(not cut.blind)
        self._undo.setEnabled(history.can_undo)
        self._redo.setEnabled(history.can_redo)
        self._recentre.setEnabled(cut.hole is not None)
        for action, viewpoint in zip(self._viewpoints, PAPER_VIEWPOINTS, strict=True):
            action.setChecked(cut.position == viewpoint and cut.part is None)
