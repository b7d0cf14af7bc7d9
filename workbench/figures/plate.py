"""Drawing the figure for a paper. Its preview is the same, with quicker spheres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from pfnet_core import PFNetError
from pfnet_core.geometry import Points, Position, as_position
from pfnet_core.storage.atomic import replacing
from workbench.figures.export import Figure
from workbench.figures.painting import paint_spheres
from workbench.figures.sheet import draw_legend, font
from workbench.scene import Legend, Spheres, rgb
from workbench.state import palette
from workbench.state.jobs.holding import BEAD_RADIUS
from workbench.state.jobs.plating import Cell, cells_of
from workbench.state.plate import Plate, Row
from workbench.theme import LIGHT
from workbench.viewer.camera import Camera
from workbench.viewer.splats import draw_splats

_BOX, _INSET = 0.16, 0.4
"""The sides of what is enlarged, and of its picture, as shares of a panel's."""
_LETTER = 1 / 13
_IN_FRAME, _NEAREST = 1.3, 2.0
_MAX_PIXELS = 150_000_000


@dataclass(frozen=True)
class Drawing:
    plate: Plate
    width: int
    draft: bool = False

    @property
    def side(self) -> int:
        """Of a panel."""
        return int(self.width / (len(self.plate.titles) + 2 * _LETTER))

    @property
    def margin(self) -> int:
        """For the labels at the left, and for the titles."""
        return self.width - self.side * len(self.plate.titles)

    @property
    def row_height(self) -> int:
        return self.side + round(1.5 * self._letter) * self.plate.scores

    @property
    def _letter(self) -> float:
        return max(_LETTER * self.side, 1)

    def whole(self, strips: Sequence[Image.Image], *, transparent: bool = False) -> Image.Image:
        """The titles, then each row's `strip`, then the legend."""
        swatches = {"input": palette.INPUT, "added": palette.RESULT}
        if len(self.plate.titles) > len(self.plate.methods) + 1:
            swatches["missing"] = palette.MISSING
        legend = Legend(swatches)
        if self.plate.by_error:
            ends = "0", f"≥ {palette.LARGEST_ERROR:g}"
            legend = Legend({}, "Distance to the truth", "in radii", palette.ERROR_STOPS, ends)
        key = draw_legend(legend, self.width, 0.8 * self._letter)
        size = self.width, self.margin + len(strips) * self.row_height + key.height
        picture = Image.new("RGBA", size, (255, 255, 255, 0 if transparent else 255))
        for column, title in enumerate(self.plate.titles):
            words = self._words(title, self.side, self.margin)
            picture.alpha_composite(words, (self.margin + column * self.side, 0))
        for number, strip in enumerate(strips):
            picture.alpha_composite(strip, (0, self.margin + number * self.row_height))
        picture.alpha_composite(key, (0, picture.height - key.height))
        return picture

    def strip(self, row: Row, cells: Sequence[Cell]) -> Image.Image:
        """Without `cells`, only the label."""
        side, picture = self.side, Image.new("RGBA", (self.width, self.row_height))
        picture.paste(self._words(row.label, side, self.margin).rotate(90, expand=True))
        scores = [f"{cell.score:.2f}" for cell in cells if cell.score is not None]
        best = min(scores, key=float) if len(scores) > 1 else None
        for column, cell in enumerate(cells):
            left = self.margin + column * side
            picture.paste(self._panel(row, cell, cells), (left, 0))
            if self.plate.scores and cell.score is not None:
                text = f"{cell.score:.2f}"
                words = self._words(text, side, self.row_height - side, bold=text == best)
                picture.paste(words, (left, side))
        return picture

    def camera(self, row: Row, cells: Sequence[Cell]) -> Camera:
        """Orthographic, so that an inset is exactly its box, enlarged."""
        camera = Camera(self.side, self.side, row.yaw, row.pitch, orthographic=True)
        camera = camera.framing(_all_points(cells), margin=1.02)
        return replace(camera, distance=max(camera.distance, _NEAREST)).zoomed(row.zoom)

    def spheres(self, cell: Cell, cells: Sequence[Cell]) -> Spheres:
        new = rgb(palette.MISSING if cell.is_truth else palette.RESULT)
        colours = np.where(cell.new[:, None], new, rgb(palette.INPUT))
        if self.plate.by_error and cell.errors is not None:
            colours = palette.along(palette.ERROR_STOPS, cell.errors / palette.LARGEST_ERROR)
        # One size for the row, or a sparse output would look as closed as a dense one.
        crowding = max(len(each.points) for each in cells) / 2048
        return Spheres.of(cell.points, 1.3 * BEAD_RADIUS / max(crowding, 1) ** 0.3, colours)

    def _panel(self, row: Row, cell: Cell, cells: Sequence[Cell]) -> Image.Image:
        spheres, camera, side = self.spheres(cell, cells), self.camera(row, cells), self.side
        picture = self._painted(spheres, camera)
        if row.inset is None:
            return picture
        centre, small, reach = camera.project(row.inset)[0], round(_INSET * side), _BOX * side / 2
        close = replace(camera, target=row.inset, distance=camera.distance * _BOX)
        inside = np.abs(camera.project(spheres.centres)[0] - centre).max(axis=1) < 1.3 * reach
        inset = Image.new("RGBA", (small, small), "white")
        inset.alpha_composite(self._painted(spheres[inside], close.resized(small, small)))
        pixels = camera.project(_all_points(cells))[0]

        def hides(corner: tuple[int, int]) -> tuple[bool, int]:
            middle = np.add(corner, small / 2)
            its_box = bool(np.abs(centre - middle).max() < small / 2 + reach)
            return its_box, int((np.abs(pixels - middle).max(axis=1) < small / 2).sum())

        ends = side - small - 2, 2
        left, top = min(((x, y) for x in ends for y in ends), key=hides)
        picture.paste(inset, (left, top))
        pen, stroke = ImageDraw.Draw(picture), max(1, round(side / 200))
        for box in ([*(centre - reach), *(centre + reach)], [left, top, left + small, top + small]):
            pen.rectangle(box, outline=palette.SELECTED, width=stroke)
        return picture

    def _painted(self, spheres: Spheres, camera: Camera) -> Image.Image:
        if self.draft:
            return Image.fromarray(draw_splats(spheres, camera)).copy()
        return paint_spheres(spheres, camera)

    def _words(self, text: str, width: int, height: int, *, bold: bool = False) -> Image.Image:
        """Centred, and smaller if they would not fit."""
        picture, text = Image.new("RGBA", (width, height)), " ".join(text.split())
        room = 0.96 * width / max(font(self._letter, bold=bold).getlength(text), 1)
        letters = font(max(self._letter * min(room, 1), 1), bold=bold)
        ImageDraw.Draw(picture).text((width / 2, height / 2), text, LIGHT.text, letters, "mm")
        return picture


def _all_points(cells: Sequence[Cell]) -> Points:
    """Enough of them to lay a row out by, less any outliers."""
    points = np.concatenate([cell.points[:: len(cell.points) // 1024 + 1] for cell in cells])
    return points[np.linalg.norm(points, axis=1) < _IN_FRAME]


def most_disputed(cells: Sequence[Cell]) -> Position:
    """Where an inset starts: at one of the largest errors, but not at a lone outlier."""
    judged = [(cell.points, cell.errors) for cell in cells if cell.errors is not None]
    if not judged:
        return as_position(cells[0].points[0])
    points, errors = map(np.concatenate, zip(*judged, strict=True))
    return as_position(points[np.argsort(errors)[int(0.98 * len(errors))]])


def write_plate(
    plate: Plate,
    figure: Figure,
    target: Path,
    device: str,
    progress: Callable[[int], None] = lambda rows: None,
) -> None:
    """Its height follows from the figure's width."""
    figure.check(target)
    drawing, strips = Drawing(plate, figure.width), list[Image.Image]()
    if figure.width * drawing.row_height * len(plate.rows) > _MAX_PIXELS:
        raise PFNetError("So many rows need a smaller width.")
    for row in plate.rows:
        progress(len(strips))
        strips.append(
            drawing.strip(row, cells_of(row.shape, plate.protocol, plate.methods, device))
        )
    picture = drawing.whole(strips, transparent=figure.transparent)
    with replacing(target) as temporary:
        picture.save(temporary, "png")
