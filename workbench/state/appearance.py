"""How the layers are drawn: their styles, the colouring, the growth and the selection."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from PySide6.QtCore import QObject, QVariantAnimation, Signal

from workbench.state import palette
from workbench.state.outcome import INPUT, REMOVED, RESULT, Outcome

_MS_PER_LEVEL = 450
_RADIUS = 0.013


class Colouring(Enum):
    LAYER = "Layer"
    ACCURACY = "Stray points"
    COMPLETENESS = "Missed surface"
    PREDICTED_PART = "Predicted part"
    TRUE_PART = "True part"
    WRONG_PART = "Wrong part"

    @property
    def by_part(self) -> bool:
        return self in (Colouring.PREDICTED_PART, Colouring.TRUE_PART, Colouring.WRONG_PART)


@dataclass(frozen=True)
class Style:
    colour: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
    radius: float
    visible: bool


@dataclass(frozen=True)
class Look:
    """An `Appearance` as a scene stores it."""

    styles: dict[str, Style] = field(default_factory=dict)
    colouring: Colouring = Colouring.LAYER
    selected: tuple[str, int] | None = None
    isolated_part: int | None = None
    shows_grids: bool = False
    grid_threshold: float = 0.05


class Appearance(QObject):
    changed = Signal()
    colouring_changed = Signal()
    layers_changed = Signal()
    """Layers have come or gone."""

    def __init__(self) -> None:
        super().__init__()
        self.styles = {
            INPUT: Style(palette.INPUT, _RADIUS, visible=True),
            REMOVED: Style(palette.REMOVED, _RADIUS, visible=False),
        }
        self.levels: list[str] = []
        self.colouring = Colouring.LAYER
        self.selected: tuple[str, int] | None = None
        """A generated point's level and row."""
        self.isolated_part: int | None = None
        self.shows_grids = False
        self.grid_threshold = 0.05
        self.growth = math.inf
        """How many levels have grown: at 1.5, the second is halfway out of its parents."""
        self._whole_levels = False
        self._removed_was_visible = False
        self._animation = QVariantAnimation(self)
        self._animation.valueChanged.connect(self._grow_to)
        self._animation.finished.connect(self.finish_growing)

    @property
    def stages(self) -> list[str]:
        """The levels, and then the result where that is not simply the last level."""
        return self.levels + [RESULT] * (RESULT in self.styles)

    @property
    def stage(self) -> int:
        """The number of the deepest visible stage, from 1; 0 when only the cut shows."""
        shown = [depth for depth, name in enumerate(self.stages, 1) if self.styles[name].visible]
        return max(shown, default=0)

    def shows(self, name: str) -> bool:
        """Whether a layer is drawn now. On the way to a result, the levels take its place."""
        if self.stage > len(self.levels) > self.growth and name in self.stages:
            return name != RESULT
        return self.styles[name].visible

    def declare_layers(self, outcome: Outcome) -> None:
        """Offer an outcome's layers. Those that stay keep their style."""
        if list(outcome.layers) == list(self.styles):
            return
        stages_before, levels = self.stages, list(outcome.completion.levels)
        first = _first_styles(outcome)
        self.styles = {name: self.styles.get(name) or first[name] for name in outcome.layers}
        if self._whole_levels:
            self.styles[INPUT] = replace(self.styles[INPUT], visible=True)
        self.levels, self._whole_levels = levels, outcome.complete_levels
        if self.stages != stages_before:
            self._show_stage(len(self.stages))
        self.layers_changed.emit()

    def snapshot(self) -> Look:
        return Look(
            dict(self.styles),
            self.colouring,
            self.selected,
            self.isolated_part,
            self.shows_grids,
            self.grid_threshold,
        )

    def restore(self, look: Look, outcome: Outcome) -> None:
        """As far as it fits the declared `outcome`."""
        self.set_colouring(look.colouring)
        self.styles = {name: look.styles.get(name, style) for name, style in self.styles.items()}
        level, row = look.selected or ("", 0)
        fits = 0 <= row < len(outcome.completion.levels.get(level, ()))
        self.selected, self.isolated_part = look.selected if fits else None, look.isolated_part
        self.shows_grids, self.grid_threshold = look.shows_grids, look.grid_threshold
        self.layers_changed.emit()

    def restyle(self, name: str, **fields: Any) -> None:
        self.styles[name] = replace(self.styles[name], **fields)
        self.changed.emit()

    def set_colouring(self, colouring: Colouring) -> None:
        """Missed surface is painted on the removed points, so they show while it does."""
        removed = self.styles[REMOVED]
        if self.colouring is not Colouring.COMPLETENESS:
            self._removed_was_visible = removed.visible
        visible = colouring is Colouring.COMPLETENESS or self._removed_was_visible
        self.styles[REMOVED] = replace(removed, visible=visible)
        self.colouring, self.shows_grids = colouring, False
        if not colouring.by_part:
            self.isolated_part = None
        self.colouring_changed.emit()
        self.changed.emit()

    def select(self, point: tuple[str, int] | None) -> None:
        self.selected = point
        self.changed.emit()

    def isolate(self, part: int | None) -> None:
        self.isolated_part = part
        self.changed.emit()

    def show_grids(self, shown: bool) -> None:
        self.shows_grids, self.selected = shown, None
        self.changed.emit()

    def set_grid_threshold(self, threshold: float) -> None:
        self.grid_threshold = threshold
        self.show_grids(True)

    def go_to_stage(self, stage: int, *, animated: bool = True) -> None:
        """Show the first `stage` levels, or the result, and grow the levels that are new."""
        before, self.shows_grids = self.stage, False
        self._show_stage(min(max(stage, 0), len(self.stages)))
        if animated:
            self.grow(start=before)

    def play(self) -> None:
        self.go_to_stage(len(self.stages))
        self.grow()

    def grow(self, start: int = 0) -> None:
        """Animate the visible levels after the first `start`."""
        self._animation.stop()
        end = min(self.stage, len(self.levels))
        if start >= end:
            self.finish_growing()
            return
        self._animation.setStartValue(float(start))
        self._animation.setEndValue(float(end))
        self._animation.setDuration(_MS_PER_LEVEL * (end - start))
        self._animation.start()
        self._grow_to(start)

    def finish_growing(self) -> None:
        self._animation.stop()
        self._grow_to(math.inf)

    def _show_stage(self, stage: int) -> None:
        at_result = stage > len(self.levels)
        shown = {name: depth < stage and not at_result for depth, name in enumerate(self.levels)}
        if RESULT in self.styles:
            shown[RESULT] = at_result
        if self._whole_levels:  # they cover the input, and would be lost in it
            shown[INPUT] = at_result or not stage
        for name, visible in shown.items():
            self.styles[name] = replace(self.styles[name], visible=visible)

    def _grow_to(self, growth: float) -> None:
        self.growth = growth
        self.changed.emit()


def _first_styles(outcome: Outcome) -> dict[str, Style]:
    levels = list(outcome.completion.levels)
    styles = {RESULT: Style(palette.LEVELS[-1], _RADIUS, visible=True)}
    from_last = enumerate(zip(levels[::-1], np.linspace(_RADIUS, 0.021, len(levels)), strict=True))
    for back, (name, radius) in from_last:
        colour = palette.LEVELS[(-1 - back - outcome.complete_levels) % len(palette.LEVELS)]
        styles[name] = Style(colour, float(radius), visible=True)
    scales = [name for name in outcome.layers if name not in (INPUT, REMOVED, *styles)]
    for number, name in enumerate(scales):
        colour = palette.SCALES[number % len(palette.SCALES)]
        styles[name] = Style(colour, 0.017 + 0.005 * number, visible=False)
    return styles
