"""Taking points away on purpose: crops, holes and sensors, and what the model is told of it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from pfnet_core.geometry import PAPER_VIEWPOINTS, Position, as_position
from pfnet_core.taxonomy import PART_NAMES
from workbench.state.document import Sensor
from workbench.state.session import Session
from workbench.tabs.controls import column, new_action, new_button, new_label, new_slider, row
from workbench.tabs.view import View

_NOISE_UNIT = 0.001


class SpoilPanel(QWidget):
    def __init__(self, session: Session, view: View) -> None:
        super().__init__()
        self._session, self._view, act = session, view, partial(new_action, self, checkable=True)
        self._ways = {
            "Crop": act("Crop from where I look", "C", self._crop),
            "Depth": act(
                "Scan from where I look, as a depth camera", "D", partial(self._scan, False)
            ),
            "Lidar": act(
                "Scan from where I look, as a lidar", "Shift+D", partial(self._scan, True)
            ),
            "Intact": act("Take nothing away", "Ctrl+0", partial(session.cut, sensor=None)),
        }
        self._viewpoints = [
            act(
                f"Paper's viewpoint {number}: {place}", f"Ctrl+{number}", partial(self._crop, place)
            )
            for number, place in enumerate(PAPER_VIEWPOINTS, 1)
        ]
        self.size_slider = new_slider("How much the last cut takes (− and +)", 1, 50)
        self.noise = new_slider("The sensor's noise, as a share of the object's radius", 0, 30)
        self._size, self._noise = new_label(), new_label()
        for slider, label in ((self.size_slider, self._size), (self.noise, self._noise)):
            slider.setPageStep(5)
            slider.valueChanged.connect(partial(self._slide, slider))
            slider.sliderReleased.connect(session.change)
            label.setFixedWidth(self.fontMetrics().horizontalAdvance("the handlebar"))
            label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.marker = QCheckBox("Hole marker")
        self.marker.setToolTip(
            "Where the model is told the hole is. Without it, that is found. (H)"
        )
        self.marker.clicked.connect(self._switch_marker)
        step, changes = self.size_slider.triggerAction, QSlider.SliderAction
        back = partial(session.change, hint="auto")
        self._recentre = new_action(self, "Put the hole marker back", "Shift+H", back)
        self.menu_groups = [
            list(self._ways.values()),
            self._viewpoints,
            [
                new_action(self, "Smaller cut", "-", partial(step, changes.SliderPageStepSub)),
                new_action(self, "Larger cut", "+ =", partial(step, changes.SliderPageStepAdd)),
            ],
            [new_action(self, "Switch the hole marker", "H", self._switch_marker), self._recentre],
        ]
        numbered = [new_button(action, str(n)) for n, action in enumerate(self._viewpoints, 1)]
        column(
            self,
            new_label("SPOIL, FROM WHERE I LOOK", "heading"),
            row(*map(new_button, self._ways.values(), self._ways)),
            row(new_label("Paper's viewpoints"), *numbered),
            row(new_label("Size"), self.size_slider, self._size, spacing=8),
            row(new_label("Noise"), self.noise, self._noise, spacing=8),
            row(self.marker, None, new_button(self._recentre, "Put back")),
        )
        session.changed.connect(self._refresh)

    def _crop(self, place: Position | None = None) -> None:
        session, ahead = self._session, self._view.camera.axes[2]
        position = (
            as_position(session.transform.restore(place)) if place else session.viewpoint(-ahead)
        )
        session.cut_at(position, on_surface=False)

    def _scan(self, lidar: bool) -> None:
        session, position = self._session, self._session.viewpoint(-self._view.camera.axes[2])
        sensor = replace(
            session.document.sensor or Sensor(position), position=position, lidar=lidar
        )
        session.cut(sensor=sensor)

    def _slide(self, slider: QSlider, value: int) -> None:
        session, document, final = self._session, self._session.document, not slider.isSliderDown()
        if slider is self.noise and document.sensor:
            session.change(sensor=replace(document.sensor, noise=value * _NOISE_UNIT), final=final)
        elif document.cuts:
            cuts = (*document.cuts[:-1], replace(document.cuts[-1], share=value / 100, part=None))
            session.change(cuts=cuts, hint=session.document.unmarked, final=final)

    def _switch_marker(self) -> None:
        self._session.change(hint="find" if self._is_told() else "auto")

    def _is_told(self) -> bool:
        document = self._session.document
        by_cuts = document.hint == "auto" and bool(document.cuts) and not document.sensor
        return by_cuts or isinstance(document.hint, tuple)

    def _refresh(self) -> None:
        document, restore = self._session.document, self._session.transform.restore
        cut, sensor = document.cuts[-1] if document.cuts else None, document.sensor
        way = ("Lidar" if sensor.lidar else "Depth") if sensor else "Crop" if cut else "Intact"
        for name, action in self._ways.items():
            action.setChecked(name == way)
        for action, place in zip(self._viewpoints, PAPER_VIEWPOINTS, strict=True):
            action.setChecked(
                bool(cut and cut.part is None and cut.position == tuple(restore(place)))
            )
        with QSignalBlocker(self.size_slider), QSignalBlocker(self.noise):
            self.size_slider.setValue(round(100 * cut.share) if cut else 0)
            self.noise.setValue(round(sensor.noise / _NOISE_UNIT) if sensor else 0)
        self.size_slider.setEnabled(cut is not None)
        self.noise.setEnabled(sensor is not None)
        size = f"{100 * cut.share:.2g}%" if cut else ""
        self._size.setText(f"the {PART_NAMES[cut.part]}" if cut and cut.part is not None else size)
        self._noise.setText(f"{sensor.noise:.1%}" if sensor else "")
        self.marker.setChecked(self._is_told())
        self._recentre.setEnabled(isinstance(document.hint, tuple) and bool(cut))
