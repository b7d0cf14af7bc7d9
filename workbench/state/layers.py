"""From an outcome and an appearance to the spheres on screen."""

import numpy as np
from numpy.typing import NDArray

from pfnet_core import Completion
from pfnet_core.datasets import Shape
from pfnet_core.taxonomy import UNLABELLED
from workbench.scene import Colours, Scene, Spheres, rgb
from workbench.state import palette
from workbench.state.appearance import Appearance, Colouring
from workbench.state.cut import Cut
from workbench.state.outcome import INPUT, REMOVED, RESULT, Layer, Outcome

_FAMILY_SIZE, _GHOST_SIZE = 1.25, 0.55
_USUAL_RESULT = 512


def bare_cut(shape: Shape, cut: Cut, look: Appearance) -> Scene:
    """What shows until a model has answered."""
    gone = cut.removes(shape)
    return {
        name: Spheres.of(shape.points[rows], style.radius, rgb(style.colour))
        for name, rows in ((INPUT, ~gone), (REMOVED, gone))
        if (style := look.styles[name]).visible
    }


def build_scene(outcome: Outcome, look: Appearance, ghost: Colours) -> Scene:
    """`ghost` is the colour of points that are only context for what is coloured or selected."""
    family = outcome.completion.family(*look.selected) if look.selected else {}
    scene = {}
    for name, layer in outcome.layers.items():
        style = look.styles[name]
        if not look.shows(name) and name not in family:
            continue
        # More points in the same hole are drawn smaller, or they would merge into a blob.
        crowding = max(1, len(layer.points) / _USUAL_RESULT) if name == RESULT else 1
        spheres = Spheres.of(layer.points, style.radius / crowding**0.3, rgb(style.colour))
        if look.colouring.by_part:
            spheres = _by_part(spheres, layer, look, ghost)
        elif look.colouring is not Colouring.LAYER:
            spheres = _by_error(spheres, name, outcome, look, ghost)
        if family:
            chosen = np.isin(np.arange(len(layer.points)), family.get(name, []))
            spheres = _singled_out(spheres, chosen, ghost, _FAMILY_SIZE, others=style.visible)
        elif name in look.levels:
            spheres = _grown(spheres, name, outcome.completion, look.growth)
        scene[name] = spheres
    return scene


def completeness_layer(outcome: Outcome, look: Appearance) -> str:
    """What missed surface is measured against: the result, or else the deepest level in view."""
    return RESULT if RESULT in outcome.layers else look.levels[look.stage - 1]


def grid_scenes(completion: Completion, threshold: float) -> list[Scene]:
    """One for each grid. The vertices that the first grid lacks have the result's colour."""
    scenes, (first, *_) = [], completion.grids.values()
    for name, grid in completion.grids.items():
        kept = grid.weights > threshold
        new = (first.weights <= threshold)[kept]
        colours = np.where(new[:, None], rgb(palette.LEVELS[-1]), rgb(palette.INPUT))
        radii = np.linalg.norm(grid.steps[0]) * np.minimum(0.15 + grid.weights[kept], 0.45)
        scenes.append({name: Spheres(grid.above(threshold), radii, colours)})
    return scenes


def _by_part(spheres: Spheres, layer: Layer, look: Appearance, ghost: Colours) -> Spheres:
    parts = layer.true_parts if look.colouring is Colouring.TRUE_PART else layer.predicted_parts
    if parts is None:  # the labels are on their way
        return Spheres.of(spheres.centres, spheres.radii, ghost)
    chosen = parts != UNLABELLED
    colours = palette.part_colours(parts)
    if look.colouring is Colouring.WRONG_PART:
        chosen = (parts != layer.true_parts) & (layer.true_parts != UNLABELLED)
    if look.isolated_part is not None:
        wrong = look.colouring is Colouring.WRONG_PART
        chosen &= (parts == look.isolated_part) | wrong & (layer.true_parts == look.isolated_part)
    return _singled_out(Spheres(spheres.centres, spheres.radii, colours), chosen, ghost)


def _by_error(
    spheres: Spheres, name: str, outcome: Outcome, look: Appearance, ghost: Colours
) -> Spheres:
    own, missing = (
        outcome.layers[each].distances for each in (name, completeness_layer(outcome, look))
    )
    if look.colouring is Colouring.ACCURACY and own:
        distances = own.to_truth
    elif look.colouring is Colouring.COMPLETENESS and name == REMOVED and missing:
        distances = missing.from_truth
    else:
        return Spheres.of(spheres.centres, spheres.radii * _GHOST_SIZE, ghost)
    return Spheres(spheres.centres, spheres.radii, palette.error_colours(distances))


def _grown(spheres: Spheres, level: str, completion: Completion, growth: float) -> Spheres:
    """Part of the way from the parents' places; for the first level, from the hole."""
    names = list(completion.levels)
    depth = names.index(level)
    share = float(np.clip(growth - depth, 0, 1))
    eased = share * share * (3 - 2 * share)
    if depth:
        origins = completion.levels[names[depth - 1]][completion.parents[level]]
    else:
        region = completion.points if len(completion.points) else spheres.centres
        origins = np.array(completion.hole or region.mean(axis=0))
    centres = origins + eased * (spheres.centres - origins)
    return Spheres(centres, spheres.radii * min(1, 4 * share), spheres.colours)


def _singled_out(
    spheres: Spheres,
    chosen: NDArray[np.bool_],
    ghost: Colours,
    size: float = 1.0,
    *,
    others: bool = True,
) -> Spheres:
    factors = np.where(chosen, size, _GHOST_SIZE * others)
    colours = np.where(chosen[:, None], spheres.colours, ghost)
    return Spheres(spheres.centres, spheres.radii * factors, colours)
