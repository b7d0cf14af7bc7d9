"""How the layers are drawn, and which of them show."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from workbench.state.layers import (
    ACCEPTED,
    BY_PART,
    COMPLETENESS,
    INPUT,
    MISSING,
    RESULT,
    SURFACE,
    Layers,
    Quantity,
)


@dataclass(frozen=True)
class Style:
    """What the user has changed of a layer. None leaves it as the layer has it."""

    visible: bool | None = None
    colour: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")] | None = None
    """In place of the quantity that would colour it by itself, too."""
    size: Annotated[float, Field(gt=0)] = 1.0


@dataclass(frozen=True)
class Look:
    styles: dict[str, Style] = field(default_factory=dict)
    colouring: str = ""
    """A quantity's name, or `PLAIN`. By default, each layer has its natural one."""
    stage: int | None = None
    """How many stages show. By default, up to the model's answer."""
    selected: tuple[str, int] | None = None
    """A generated point's level and row."""
    isolated_part: int | None = None
    shows_grids: bool = False
    grid_threshold: float = 0.05

    @property
    def by_part(self) -> bool:
        return self.colouring in BY_PART

    def style(self, name: str) -> Style:
        return self.styles.get(name, Style())

    def restyled(self, name: str, **fields: Any) -> "Look":
        return replace(self, styles=self.styles | {name: replace(self.style(name), **fields)})

    def at_stage(self, stage: int | None, layers: Layers) -> "Look":
        """Whatever was toggled by hand among the stages and the input."""
        reset = {n: replace(self.style(n), visible=None) for n in (INPUT, *stages_of(layers))}
        return replace(self, styles=self.styles | reset, stage=stage, shows_grids=False)

    def stage_in(self, layers: Layers) -> int:
        stages = stages_of(layers)
        if self.stage is not None:
            return min(self.stage, len(stages))
        return len(stages) - (RESULT in layers and not layers[RESULT].visible)

    def quantity(self, layers: Layers, name: str) -> Quantity | None:
        """The one that colours a layer."""
        layer = layers[name]
        if name == MISSING and self.colouring == COMPLETENESS and (stages := stages_of(layers)):
            in_view = [each for each in stages if each in self.shown(layers)]
            return layers[(in_view or stages)[-1]].uncovered
        natural = "" if self.style(name).colour else layer.natural
        return layer.quantities.get(self.colouring or natural)

    def shown(self, layers: Layers, growth: float = math.inf) -> list[str]:
        """`growth` is how many levels have grown. On the way to a result, they take its place."""
        levels, stage = levels_of(layers), self.stage_in(layers)
        growing = growth < min(stage, len(levels))
        usual = levels[:stage] if growing or stage <= len(levels) else [RESULT]
        # A level that covers the complete shape would be lost in the input, or in another.
        alone = bool(usual) and layers[usual[-1]].is_complete
        usual = usual[-1:] if alone and not growing else usual

        def shows(name: str) -> bool:
            layer, chosen = layers[name], self.style(name).visible
            if name == MISSING and self.colouring == COMPLETENESS:
                return True
            if SURFACE in layers and chosen is None and name in (INPUT, ACCEPTED, RESULT):
                return False
            if layer.is_stage and (chosen is None or (growing and stage > len(levels))):
                return name in usual
            return layer.visible and not (alone and name == INPUT) if chosen is None else chosen

        return list(filter(shows, layers))


def stages_of(layers: Layers) -> list[str]:
    """The levels, and then the result where that is not simply the last level."""
    return [name for name, layer in layers.items() if layer.is_stage]


def levels_of(layers: Layers) -> list[str]:
    return [name for name in stages_of(layers) if name != RESULT]
