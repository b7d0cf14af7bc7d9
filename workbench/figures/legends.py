"""What a figure's colours stand for."""

import numpy as np

from workbench.figures.sheet import Legend
from workbench.scene import Scene
from workbench.state import palette
from workbench.state.appearance import Appearance, Colouring
from workbench.state.compare.panes import Pane
from workbench.state.outcome import Outcome
from workbench.state.parts import part_name, summarise_parts
from workbench.state.scan.layers import shown_confidence
from workbench.state.scan.setup import Answer, Choices

_SCALES = {
    Colouring.ACCURACY: "Distance to the nearest true point, in radii of the shape",
    Colouring.COMPLETENESS: "Distance to the nearest generated point, in radii of the shape",
}


def shape_legend(shown: list[tuple[Pane, Outcome, Appearance]], *, generic: bool) -> Legend:
    """`generic` calls every model's result "generated", as they share its colour."""
    colouring = shown[0][2].colouring
    if colouring in _SCALES:
        return Legend(scale=_SCALES[colouring])
    names: dict[str, dict[str, None]] = {}
    for pane, outcome, look in shown:
        if colouring.by_part:
            parts = [summary.part for summary in summarise_parts(outcome)]
            entries = {part_name(part): palette.part_colour(part) for part in parts}
        else:
            result = look.stages[-1] if generic and not pane.level else None
            entries = {
                "generated" if name == result else name: style.colour
                for name, style in look.styles.items()
                if style.visible
            }
        for name, colour in entries.items():
            names.setdefault(colour, {})[name] = None
    return Legend({" / ".join(words): colour for colour, words in names.items()})


def scan_legend(scene: Scene, choices: Choices, answer: Answer | None) -> Legend:
    """The new points' scale, or else the names of the layers that have one colour."""
    if answer and answer.trial:
        return Legend(scale=_SCALES[Colouring.ACCURACY])
    if shown_confidence(choices, answer) is not None:
        return Legend(scale="Confidence of new points", stops=palette.CONFIDENCE_STOPS, end="1")
    swatches = {}
    for name, layer in scene.items():
        if not np.ptp(layer.colours, axis=0).any():
            swatches[name] = "#" + np.rint(255 * layer.colours[0]).astype(np.uint8).tobytes().hex()
    return Legend(swatches)
