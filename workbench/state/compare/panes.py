"""What one pane of a comparison holds, and how it is drawn and described."""

from dataclasses import dataclass

from pfnet_core.evaluation.metrics import Errors
from workbench.scene import Colours, Scene
from workbench.state.appearance import Appearance, Colouring
from workbench.state.layers import build_scene
from workbench.state.names import short_name
from workbench.state.outcome import INPUT, Outcome

MIN_PANES, MAX_PANES = 2, 4


@dataclass(frozen=True)
class Pane:
    model: str
    level: str | None = None
    """By default, the model's result."""

    @property
    def title(self) -> str:
        return short_name(self.model) + (f" · {self.level}" if self.level else "")


def pane_look(outcome: Outcome, level: str | None, colouring: Colouring) -> Appearance:
    """The input and one generated layer."""
    look = Appearance()
    look.declare_layers(outcome)
    shown = level if level in look.levels else look.stages[-1]
    for name in look.stages:
        look.restyle(name, visible=name == shown)
    look.restyle(INPUT, visible=not (outcome.complete_levels and shown in look.levels))
    look.set_colouring(colouring)
    return look


def pane_scene(outcome: Outcome, level: str | None, colouring: Colouring, ghost: Colours) -> Scene:
    return build_scene(outcome, pane_look(outcome, level, colouring), ghost)


def pane_errors(outcome: Outcome, level: str | None) -> Errors:
    distances = outcome.layers.get(level or "", outcome.result).distances
    assert distances is not None
    return distances.errors


def pane_caption(outcome: Outcome, level: str | None, *, timed: bool) -> str:
    errors = pane_errors(outcome, level)
    whole = outcome.complete_levels and level in outcome.completion.levels
    size = f"{outcome.parameters / 1e6:.1f} M parameters" if outcome.parameters else "no parameters"
    cost = f"{1000 * outcome.seconds:.0f} ms · {size}" if timed else size
    measure = "whole" if whole else "hole"
    if not len(outcome.layers.get(level or "", outcome.result).points):
        measure = "nothing added"
    sums = f"acc. {errors.to_truth:.2f} + comp. {errors.from_truth:.2f} = {errors.total:.2f}"
    return f"{measure}: {sums}\n{cost}"
