"""How the layers are drawn: their styles, the colouring, the growth and the selection."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QVariantAnimation, Signal

from pfnet_core import Completion
from workbench.state import palette

INPUT, REMOVED = "input", "removed"

_MS_PER_LEVEL = 450


def scale_layer(number: int) -> str:
    return f"scale {number + 1}"


class Colouring(Enum):
    LAYER = "Layer"
    STRAY = "Stray points"
    MISSED = "Missed surface"


@dataclass(frozen=True)
class Style:
    colour: str
    radius: float
    visible: bool


class Appearance(QObject):
    changed = Signal()
    layers_changed = Signal()
    """Layers have come or gone."""

    def __init__(self) -> None:
        super().__init__()
        self.styles = {
            INPUT: Style(palette.INPUT, 0.013, visible=True),
            REMOVED: Style(palette.REMOVED, 0.013, visible=False),
        }
        self.levels: list[str] = []
        self.colouring = Colouring.LAYER
        self.selected: tuple[str, int] | None = None
        """A generated point's level and row."""
        self.shows_hole_marker = True
        self.growth = math.inf
        """How many levels have grown: at 1.5, the second is halfway out of its parents."""
        self._removed_was_visible = False
        self._animation = QVariantAnimation(self)
        self._animation.valueChanged.connect(self._grow_to)
        self._animation.finished.connect(self.finish_growing)

    @property
    def stage(self) -> int:
        """The number of the deepest visible level, from 1; 0 when only the cut shows."""
        shown = [depth for depth, name in enumerate(self.levels, 1) if self.styles[name].visible]
        return max(shown, default=0)

    def declare_layers(self, completion: Completion) -> None:
        """Offer a model's levels and scales. Layers that stay keep their style."""
        levels = list(completion.levels)
        styles = {name: self.styles[name] for name in (INPUT, REMOVED)}
        for name, radius in zip(levels, np.linspace(0.013, 0.021, len(levels))[::-1], strict=True):
            colour = palette.LEVELS[(levels.index(name) - len(levels)) % len(palette.LEVELS)]
            styles[name] = self.styles.get(name, Style(colour, radius, visible=True))
        for number in range(len(completion.scales)):
            colour = palette.SCALES[number % len(palette.SCALES)]
            new = Style(colour, 0.017 + 0.005 * number, visible=False)
            styles[scale_layer(number)] = self.styles.get(scale_layer(number), new)
        if list(styles) != list(self.styles):
            self.styles, self.levels = styles, levels
            self.layers_changed.emit()

    def restyle(self, name: str, **fields: Any) -> None:
        self.styles[name] = replace(self.styles[name], **fields)
        self.changed.emit()

    def set_colouring(self, colouring: Colouring) -> None:
        """Missed surface is painted on the removed points, so they show while it does."""
        removed = self.styles[REMOVED]
        if self.colouring is not Colouring.MISSED:
            self._removed_was_visible = removed.visible
        visible = colouring is Colouring.MISSED or self._removed_was_visible
        self.styles[REMOVED] = replace(removed, visible=visible)
        self.colouring = colouring
        self.changed.emit()

    def select(self, point: tuple[str, int] | None) -> None:
        self.selected = point
        self.changed.emit()

    def show_hole_marker(self, shown: bool) -> None:
        self.shows_hole_marker = shown
        self.changed.emit()

    def go_to_stage(self, stage: int) -> None:
        """Show the first `stage` levels, and grow those that are new."""
        before, stage = self.stage, min(max(stage, 0), len(self.levels))
        for depth, name in enumerate(self.levels):
            self.styles[name] = replace(self.styles[name], visible=depth < stage)
        self.grow(start=before)

    def play(self) -> None:
        self.go_to_stage(len(self.levels))
        self.grow()

    def grow(self, start: int = 0) -> None:
        """Animate the visible levels after the first `start`."""
        self._animation.stop()
        if start >= self.stage:
            self.finish_growing()
            return
        self._animation.setStartValue(float(start))
        self._animation.setEndValue(float(self.stage))
        self._animation.setDuration(_MS_PER_LEVEL * (self.stage - start))
        self._animation.start()
        self._grow_to(start)

    def finish_growing(self) -> None:
        self._animation.stop()
        self._grow_to(math.inf)

    def _grow_to(self, growth: float) -> None:
        self.growth = growth
        self.changed.emit()
