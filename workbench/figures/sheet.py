"""Panels, their words and a legend, laid out as one picture."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from workbench.figures.painting import paint_spheres
from workbench.scene import Legend, Scene, Spheres
from workbench.state.palette import along
from workbench.theme import LIGHT
from workbench.viewer.camera import Camera, best_columns

_LINE = 1.35


@dataclass(frozen=True, eq=False)
class Panel:
    scene: Scene
    camera: Camera
    title: str = ""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Sheet:
    panels: list[Panel]
    legend: Legend
    columns: int = 0
    """By default, as many as show the panels largest."""

    def draw(self, width: int, height: int, *, transparent: bool) -> Image.Image:
        count = len(self.panels)
        columns = self.columns or best_columns(count, width, height)
        lines = math.ceil(count / columns)
        size = max(6, min(width / 55, width / columns / 24, height / lines / 16))
        legend = draw_legend(self.legend, width, size)
        cell = (width // columns, (height - legend.height) // lines)
        picture = Image.new("RGBA", (width, height), (255, 255, 255, 0 if transparent else 255))
        for number, panel in enumerate(self.panels):
            line, column = divmod(number, columns)
            picture.alpha_composite(
                self._panel(panel, *cell, size), (column * cell[0], line * cell[1])
            )
        picture.alpha_composite(legend, (0, height - legend.height))
        return picture

    def _panel(self, panel: Panel, width: int, height: int, size: float) -> Image.Image:
        top = round(2 * size * bool(panel.title))
        bottom = round(_LINE * size * max(len(each.caption.splitlines()) for each in self.panels))
        camera = panel.camera.resized(width, height - top - bottom)
        picture = Image.new("RGBA", (max(width, 1), max(height, 1)))
        picture.paste(paint_spheres(Spheres.joined(list(panel.scene.values())), camera), (0, top))
        pen = ImageDraw.Draw(picture)
        pen.text((width / 2, size / 2), panel.title, LIGHT.text, font(1.2 * size), "ma")
        for number, text in enumerate(panel.caption.splitlines()):
            place = (width / 2, height - bottom + _LINE * size * number)
            pen.text(place, text, LIGHT.faint, font(size), "ma")
        return picture


def draw_legend(legend: Legend, width: int, size: float) -> Image.Image:
    height = round(size * (4 if legend.stops else 2.5))
    picture, letters = Image.new("RGBA", (width, height)), font(size)
    pen = ImageDraw.Draw(picture)
    if legend.stops:
        bar = np.rint(255 * along(legend.stops, np.linspace(0, 1, 256))).astype(np.uint8)
        left, span = round(width / 2 - 7 * size), round(14 * size)
        strip = Image.fromarray(bar[None]).resize((span, round(0.8 * size)))
        picture.paste(strip, (left, round(2.5 * size)))
        words = ", ".join(filter(None, (legend.title, legend.detail)))
        low, high = legend.ends
        pen.text((width / 2, 0.8 * size), words, LIGHT.text, letters, "ma")
        pen.text((left - size / 2, 2.9 * size), low, LIGHT.faint, letters, "rm")
        pen.text((left + span + size / 2, 2.9 * size), high, LIGHT.faint, letters, "lm")
        return picture
    spans = [letters.getlength(name) + 2.6 * size for name in legend.swatches]
    x = (width - sum(spans) + 1.4 * size) / 2
    for (name, colour), step in zip(legend.swatches.items(), spans, strict=True):
        pen.circle((x + 0.4 * size, height / 2), 0.4 * size, colour)
        pen.text((x + 1.2 * size, height / 2), name, LIGHT.text, letters, "lm")
        x += step
    return picture


def font(size: float, *, bold: bool = False) -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path  # it would add a fifth of a second to the start

    return ImageFont.truetype(
        Path(get_data_path(), "fonts/ttf") / f"DejaVuSans{'-Bold' * bold}.ttf", size
    )
