"""What Qt paints over the rendered frame."""

from textwrap import fill

from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QLinearGradient, QPainter, QPen

from pfnet_core.geometry import Points, Position
from workbench.scene import Legend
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
        self._plates: list[QRectF] = []

    def title(self, heading: str, *details: str, size: float = 1.5) -> None:
        large = QFont(self._font)
        large.setPointSizeF(size * large.pointSizeF())
        large.setWeight(QFont.Weight.DemiBold)
        self._painter.setFont(large)
        self._text(self._area, heading, self._theme.text)
        below = self._area.adjusted(0, self._painter.fontMetrics().height(), 0, 0)
        self._painter.setFont(self._font)
        self._text(below, "\n".join(details).strip(), self._theme.faint)

    def notice(self, text: str) -> None:
        self._text(self._area, text, self._theme.faint, Qt.AlignmentFlag.AlignCenter)

    def caption(self, text: str) -> None:
        """Along the bottom. What is drawn after it stays above."""
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
        columns = int(self._area.width() / self._line * 2.2) + 1
        lines = [fill(line, columns) for line in text.splitlines()]
        self._text(self._area.adjusted(-8, 0, 8, 8), "\n".join(lines), self._theme.text, flags)
        self._area.adjust(0, 0, 0, -self._line * sum(1 + line.count("\n") for line in lines))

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

    def ring(self, centre: QPointF) -> None:
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        dotted = QPen(QColor(self._theme.text), 2, Qt.PenStyle.DotLine)
        for pen in (QPen(QColor(self._theme.view), 5), dotted):
            self._painter.setPen(pen)
            self._painter.drawEllipse(centre, 14, 14)

    def lines(self, lines: list[QLineF]) -> None:
        self._painter.setPen(QPen(QColor(self._theme.text), 1.2))
        self._painter.drawLines(lines)

    def tag(self, beside: QPointF, text: str, *, faint: bool = False) -> None:
        self._painter.setOpacity(0.4 if faint else 1)
        size = QRectF(self._painter.fontMetrics().boundingRect(text)).size().grownBy(_PADDING)
        plate = QRectF(beside + QPointF(16, 10), size)
        plate.moveRight(min(plate.right(), self._area.right()))
        while any(map(plate.intersects, self._plates)):
            plate.translate(0, 4)
        self._plates.append(plate)
        self._painter.setPen(QColor(self._theme.border))
        self._painter.setBrush(QColor(self._theme.field))
        self._painter.drawRoundedRect(plate, 4, 4)
        self._painter.setPen(QColor(self._theme.text))
        self._painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
        self._painter.setOpacity(1)

    def legend(self, legend: Legend) -> None:
        bar = QRectF(self._area.left(), self._area.bottom() - self._line - 12, 200, 9)
        self._scale(bar, legend)
        above = QRectF(bar.left(), bar.top() - 2 * self._line - 4, self._area.width(), self._line)
        self._text(above, legend.title, self._theme.text)
        self._text(above.translated(0, self._line), legend.detail, self._theme.faint)
        ticks = QRectF(bar.left(), bar.bottom() + 3, bar.width(), self._line)
        self._text(ticks, legend.ends[0], self._theme.faint)
        self._text(ticks, legend.ends[1], self._theme.faint, Qt.AlignmentFlag.AlignRight)

    def legend_in_line(self, legend: Legend) -> None:
        """For a strip that is too low for `legend`."""
        advance, theme = self._painter.fontMetrics().horizontalAdvance, self._theme
        before, after = f"{legend.title}    {legend.ends[0]} ", f" {legend.ends[1]}    "
        line = QRectF(0, 0, self._area.width(), self._line)
        line.moveCenter(self._area.center() + QPointF(0, 2))
        bar = QRectF(line.left() + advance(before), line.center().y() - 4, 140, 9)
        self._text(line, before, theme.text)
        self._scale(bar, legend)
        line.moveLeft(bar.right())
        self._text(line, after, theme.text)
        self._text(line.translated(advance(after), 0), legend.detail, theme.faint)

    def _scale(self, bar: QRectF, legend: Legend) -> None:
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for number, stop in enumerate(legend.stops):
            gradient.setColorAt(number / (len(legend.stops) - 1), QColor(stop))
        self._painter.fillRect(bar, gradient)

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
