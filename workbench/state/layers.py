"""From an outcome and an appearance to the spheres on screen."""

import numpy as np

from pfnet_core import Completion
from pfnet_core.geometry import Points
from workbench.scene import Colours, Scene, Spheres, rgb
from workbench.state.appearance import INPUT, REMOVED, Appearance, Colouring, scale_layer
from workbench.state.explorer import Explorer
from workbench.state.jobs import Outcome
from workbench.state.palette import error_colours

_FAMILY_SIZE, _GHOST_SIZE = 1.25, 0.55


def layer_points(explorer: Explorer) -> dict[str, Points]:
    """Every layer's points, shown or not. Until a model has answered, the bare cut."""
    if outcome := explorer.outcome:
        scales = {scale_layer(n): scale for n, scale in enumerate(outcome.completion.scales)}
        pieces = {INPUT: outcome.visible, REMOVED: outcome.removed}
        return pieces | outcome.completion.levels | scales
    if explorer.entry is None:
        return {}
    return dict(zip((INPUT, REMOVED), explorer.cut.crop.split(explorer.cloud), strict=True))


def build_scene(explorer: Explorer, look: Appearance, ghost: Colours) -> Scene:
    """`ghost` is the colour of points that are only context for the errors or the selection."""
    outcome, scene = explorer.outcome, {}
    family = outcome.completion.family(*look.selected) if outcome and look.selected else {}
    for name, points in layer_points(explorer).items():
        style = look.styles[name]
        if not style.visible and name not in family:
            continue
        spheres = Spheres.of(points, style.radius, rgb(style.colour))
        if outcome and look.colouring is not Colouring.LAYER:
            spheres = _by_error(spheres, name, outcome, look, ghost)
        if family:
            spheres = _singled_out(spheres, family.get(name, []), ghost, others=style.visible)
        elif outcome and name in look.levels:
            spheres = _grown(spheres, name, outcome.completion, look.growth)
        scene[name] = spheres
    return scene


def _by_error(
    spheres: Spheres, name: str, outcome: Outcome, look: Appearance, ghost: Colours
) -> Spheres:
    if look.colouring is Colouring.STRAY and name in look.levels:
        distances = outcome.distances[name].to_truth
    elif look.colouring is Colouring.MISSED and name == REMOVED:
        distances = outcome.distances[missed_by(look)].from_truth
    else:
        return Spheres.of(spheres.centres, spheres.radii * _GHOST_SIZE, ghost)
    return Spheres(spheres.centres, spheres.radii, error_colours(distances))


def missed_by(look: Appearance) -> str:
    """The level that missed surface is measured against: the deepest in view, or else the last."""
    return look.levels[look.stage - 1]


def _grown(spheres: Spheres, level: str, completion: Completion, growth: float) -> Spheres:
    """Part of the way from the parents' places; for the first level, from the hole."""
    names = list(completion.levels)
    depth = names.index(level)
    share = float(np.clip(growth - depth, 0, 1))
    eased = share * share * (3 - 2 * share)
    if depth:
        origins = completion.levels[names[depth - 1]][completion.parents[level]]
    else:
        origins = np.array(completion.hole)
    centres = origins + eased * (spheres.centres - origins)
    return Spheres(centres, spheres.radii * min(1, 4 * share), spheres.colours)


def _singled_out(spheres: Spheres, rows: list[int], ghost: Colours, *, others: bool) -> Spheres:
    chosen = np.isin(np.arange(len(spheres.centres)), rows)
    factors = np.where(chosen, _FAMILY_SIZE, _GHOST_SIZE * others)
    colours = np.where(chosen[:, None], spheres.colours, ghost)
    return Spheres(spheres.centres, spheres.radii * factors, colours)
