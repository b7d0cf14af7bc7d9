"""What Qt paints over the rendered frame."""

from itertools import pairwise
from textwrap import fill

from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QLinearGradient, QPainter, QPen

from pfnet_core import Completion
from pfnet_core.geometry import Points, Position
from pfnet_core.models import HoleEstimate
from workbench.state.palette import CONFIDENCE_STOPS, ERROR_STOPS, LARGEST_ERROR
from workbench.theme import Theme
from workbench.viewer.camera import Camera

HANDLE_RADIUS = 11
_MARGIN = 16
_PADDING = QMarginsF(6, 2, 6, 2)


def on_screen(camera: Camera, position: Position | Points) -> QPointF:
    pixel, _ = camera.project(position)
    return QPointF(*pixel)


class Overlay:
    def __init__(self, painter: QPainter, camera: Camera, area: QRectF, theme: Theme) -> None:
        self._painter, self._camera, self._theme = painter, camera, theme
        self._area = area.adjusted(_MARGIN, _MARGIN - 4, -_MARGIN, -_MARGIN)
        self._font = painter.font()
        self._line = painter.fontMetrics().height()

    def title(self, heading: str, detail: str) -> None:
        large = QFont(self._font)
        large.setPointSizeF(1.5 * large.pointSizeF())
        large.setWeight(QFont.Weight.DemiBold)
        self._painter.setFont(large)
        self._text(self._area, heading, self._theme.text)
        below = self._area.adjusted(0, self._painter.fontMetrics().height(), 0, 0)
        self._painter.setFont(self._font)
        self._text(below, detail, self._theme.faint)

    def notice(self, text: str) -> None:
        self._text(self._area, text, self._theme.faint, Qt.AlignmentFlag.AlignCenter)

    def caption(self, text: str) -> float:
        """Along the bottom. Returns its height."""
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
        wrapped = "\n".join(
            fill(line, int(self._area.width() / self._line * 2.2) + 1) for line in text.splitlines()
        )
        self._text(self._area.adjusted(0, 0, 0, 8), wrapped, self._theme.text, flags)
        return self._line * len(wrapped.splitlines())

    def axes(self) -> None:
        """Which way the networks take up and front to be."""
        origin = self._area.bottomRight() - QPointF(56, 44)
        for name, axis in (("front", 0), ("up", 1)):
            arm = QPointF(*self._camera.axes[:2, axis])
            self._painter.setPen(QPen(QColor(self._theme.accent), 2))
            self._painter.drawLine(origin, origin + arm * 30)
            label = QRectF(origin + arm * 46 - QPointF(30, 10), origin + arm * 46 + QPointF(30, 10))
            self._painter.drawText(label, Qt.AlignmentFlag.AlignCenter, name)

    def outline(self, corners: list[QPointF]) -> None:
        self._painter.setPen(QPen(QColor(self._theme.text), 1.5, Qt.PenStyle.DashLine))
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        self._painter.drawPolygon(corners)

    def handle(self, centre: QPointF, towards: QPointF | None) -> None:
        """The crop's position: a ring with a dot, and a line to the hole that it makes."""
        if towards is not None:
            self._painter.setPen(QPen(QColor(self._theme.faint), 1, Qt.PenStyle.DashLine))
            self._painter.drawLine(centre, towards)
        self._painter.setPen(QPen(QColor(self._theme.text), 2))
        self._painter.setBrush(QColor(self._theme.view))
        self._painter.drawEllipse(centre, HANDLE_RADIUS - 1, HANDLE_RADIUS - 1)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(QColor(self._theme.accent))
        self._painter.drawEllipse(centre, 5, 5)

    def hole_marker(self, centre: QPointF) -> None:
        for colour, width in ((self._theme.view, 5), (self._theme.text, 2)):
            self._painter.setPen(QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap))
            for arm in (QPointF(7, 0), QPointF(0, 7)):
                self._painter.drawLine(centre - arm, centre + arm)

    def candidates(self, estimate: HoleEstimate) -> None:
        """A dashed ring where the hole was found. When unsure, one for each candidate, numbered."""
        shown = estimate.candidates if estimate.unsure else estimate.candidates[:1]
        for number, candidate in enumerate(shown, 1):
            centre = on_screen(self._camera, candidate.position)
            self._painter.setBrush(Qt.BrushStyle.NoBrush)
            self._painter.setPen(QPen(QColor(self._theme.view), 5))
            self._painter.drawEllipse(centre, 14, 14)
            self._painter.setPen(QPen(QColor(self._theme.text), 2, Qt.PenStyle.DotLine))
            self._painter.drawEllipse(centre, 14, 14)
            name = f"hole {number}?" if estimate.unsure else "hole found"
            self.tag(centre, f"{name} {candidate.confidence:.0%}")

    def tag(self, beside: QPointF, text: str) -> None:
        size = QRectF(self._painter.fontMetrics().boundingRect(text)).size().grownBy(_PADDING)
        plate = QRectF(beside + QPointF(16, 10), size)
        plate.moveRight(min(plate.right(), self._area.right()))
        self._painter.setPen(QColor(self._theme.border))
        self._painter.setBrush(QColor(self._theme.field))
        self._painter.drawRoundedRect(plate, 4, 4)
        self._painter.setPen(QColor(self._theme.text))
        self._painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)

    def family(self, completion: Completion, level: str, row: int) -> None:
        """Lines from parents to children, a ring on the chosen point, and the same in words."""
        family = completion.family(level, row)

        def place(name: str, row: int) -> QPointF:
            return on_screen(self._camera, completion.levels[name][row])

        self._painter.setPen(QPen(QColor(self._theme.text), 1.2))
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        for above, below in pairwise(family):
            for child in family[below]:
                parent = completion.parents[below][child]
                self._painter.drawLine(place(above, parent), place(below, child))
        self._painter.drawEllipse(place(level, row), 13, 13)
        steps = [
            f"{name} point {rows[0]}" if len(rows) == 1 else f"{len(rows)} {name} points"
            for name, rows in family.items()
        ]
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
        self._text(self._area, " → ".join(steps) + "\nEsc shows all", self._theme.text, corner)

    def error_legend(self, caption: str) -> None:
        marks = "0", f"{LARGEST_ERROR / 2:g}", f"≥ {LARGEST_ERROR:g}"
        self._scale(caption, "in radii of the shape", ERROR_STOPS, marks)

    def confidence_legend(self, threshold: float) -> None:
        """With a notch at `threshold`."""
        detail = "their chance of lying on the true surface"
        bar = self._scale("Confidence of new points", detail, CONFIDENCE_STOPS, ("0", "0.5", "1"))
        if threshold:
            notch = QRectF(bar.left() + threshold * bar.width() - 1, bar.top() - 3, 2, 15)
            self._painter.fillRect(notch, QColor(self._theme.text))

    def _scale(
        self, caption: str, detail: str, stops: tuple[str, ...], marks: tuple[str, str, str]
    ) -> QRectF:
        """Returns where its bar is."""
        bar = QRectF(self._area.left(), self._area.bottom() - self._line - 12, 200, 9)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for number, stop in enumerate(stops):
            gradient.setColorAt(number / (len(stops) - 1), QColor(stop))
        self._painter.fillRect(bar, gradient)
        above = QRectF(bar.left(), bar.top() - 2 * self._line - 4, self._area.width(), self._line)
        self._text(above, caption, self._theme.text)
        self._text(above.translated(0, self._line), detail, self._theme.faint)
        ticks = QRectF(bar.left(), bar.bottom() + 3, bar.width(), self._line)
        flag = Qt.AlignmentFlag
        sides = flag.AlignLeft, flag.AlignHCenter, flag.AlignRight
        for mark, side in zip(marks, sides, strict=True):
            self._text(ticks, mark, self._theme.faint, side)
        return bar

    def _text(
        self,
        area: QRectF,
        text: str,
        colour: str,
        alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
    ) -> None:
        plate = QColor(self._theme.view)
        plate.setAlphaF(0.8)
        self._painter.fillRect(self._painter.boundingRect(area, alignment, text), plate)
        self._painter.setPen(QColor(colour))
        self._painter.drawText(area, alignment, text)
