"""From layers and a look to the pictures in the view and in figures."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pfnet_core import Completion
from pfnet_core.geometry import Transform
from pfnet_core.scans.edits import Select
from workbench.scene import Colours, Legend, Picture, Spheres, rgb
from workbench.state import palette
from workbench.state.document import short_name
from workbench.state.layers import (
    ACCEPTED,
    INPUT,
    MISSING,
    PLAIN,
    RESULT,
    TRUE_PART,
    TRUTH,
    WRONG_PART,
    Layer,
    Layers,
    Quantity,
)
from workbench.state.look import Look, levels_of, stages_of
from workbench.state.result import Result

MIN_PANES, MAX_PANES = 2, 6
_FAMILY_SIZE, _GHOST_SIZE = 1.25, 0.55
_MAX_VECTORS, _BEADS = 800, np.linspace(0, 1, 14)


@dataclass(frozen=True)
class Pane:
    model: str = ""
    level: str | None = None
    """By default, the model's answer. Without a model, `INPUT` or `TRUTH`."""

    @property
    def title(self) -> str:
        return " · ".join(filter(None, (short_name(self.model), self.level)))


@dataclass(frozen=True, eq=False)
class Painter:
    look: Look
    transform: Transform
    ghost: Colours
    """The colour of points that are only context for what is coloured or selected."""
    growth: float = math.inf
    """How many levels have grown: at 1.5, the second is halfway out of its parents."""
    selection: Select | None = None

    def pictures(
        self, layers: Layers, completion: Completion | None, influence: Layer | None = None
    ) -> list[Picture]:
        if completion and completion.grids and self.look.shows_grids:
            return self._grids(completion)
        level, row = self.look.selected or ("", 0)
        if completion and 0 <= row < len(completion.levels.get(level, ())):
            return [self._family(layers, completion.family(level, row), influence)]
        return [self.picture(layers)]

    def picture(self, layers: Layers) -> Picture:
        levels, scene, swatches, scale = levels_of(layers), {}, dict[str, str](), Legend()
        for name in self.look.shown(layers, self.growth):
            quantity = self.look.quantity(layers, name)
            spheres = self._coloured(name, layers[name], quantity)
            if name in levels:
                spheres = self._grown(spheres, layers[name], self.growth - levels.index(name))
            scene[name] = spheres
            if quantity:
                legend = quantity.legend
                swatches |= legend.swatches
                scale = legend if legend.stops else scale
            elif self.look.colouring in ("", PLAIN) and len(spheres.radii):
                swatches[name] = self.look.style(name).colour or layers[name].colour
        return Picture(scene, replace(scale, swatches=swatches))

    def pane(self, pane: Pane, layers: Layers, result: Result | None) -> Picture:
        """The input with one generated layer, or with none."""
        look, stages, caption = self.look.at_stage(0, layers), stages_of(layers), ""
        if pane.model and stages:
            stage = stages.index(pane.level) + 1 if pane.level in stages else None
            look = look.at_stage(stage, layers)
            depth = look.stage_in(layers)
            caption = _scores(layers[stages[depth - 1]])
            for name in stages[: depth - 1] if math.isinf(self.growth) else ():
                look = look.restyled(name, visible=False)
        elif pane.model:
            caption = result.remark if result else ""
        elif pane.level == TRUTH:
            whole = TRUTH in layers
            look = look.restyled(TRUTH if whole else MISSING, visible=True)
            look = look.restyled(INPUT, visible=not whole)
            caption = "" if whole or MISSING in layers else "None is known: open a reference."
        else:
            caption = _scores(layers[INPUT])
        if pane.model and result and result.parameters is not None:
            size = f"{result.parameters / 1e6:.1f} M" if result.parameters else "no"
            caption += f"\n{size} parameters"
        picture = replace(self, look=look).picture(layers)
        return replace(picture, title=pane.title, caption=caption.strip())

    def _coloured(self, name: str, layer: Layer, quantity: Quantity | None) -> Spheres:
        look, style, transform = self.look, self.look.style(name), self.transform
        radius = style.size * layer.radius / transform.frame.radius
        colours = quantity.colours if quantity else rgb(style.colour or layer.colour)
        centres = layer.points if name == "guide" else transform.normalise(layer.points)
        if layer.vectors is not None:
            some = slice(None, None, len(centres) // _MAX_VECTORS + 1)
            ends = transform.normalise(layer.points + layer.vectors)[some, None]
            beads = centres[some, None] + _BEADS[:, None] * (ends - centres[some, None])
            return Spheres.of(beads.reshape(-1, 3), radius, rgb(style.colour or layer.colour))
        normals = 0.0 if layer.normals is None else transform.pose.apply(layer.normals)
        spheres = Spheres.of(centres, radius, colours, normals)
        if quantity or look.colouring not in ("", PLAIN):
            chosen = ~np.isnan(spheres.colours[:, 0]) & bool(quantity)
            if quantity and look.by_part and look.isolated_part is not None:
                own = quantity.values == look.isolated_part
                if look.colouring == WRONG_PART:
                    own |= layer.values(TRUE_PART) == look.isolated_part
                chosen &= own
            spheres = self._singled_out(spheres, chosen)
        elif layer.triangles is not None and not self.selection:
            spheres = replace(spheres, triangles=transform.normalise(layer.triangles))
        if self.selection and name in (INPUT, ACCEPTED):
            inside = self.selection.contains(layer.points)[:, None]
            colours = np.where(inside, rgb(palette.SELECTED), spheres.colours)
            spheres = replace(spheres, colours=colours)
        return spheres

    def _grown(self, spheres: Spheres, layer: Layer, share: float) -> Spheres:
        if share >= 1 or layer.origins is None:
            return spheres
        share, origins = max(share, 0), self.transform.normalise(layer.origins)
        centres = origins + share * share * (3 - 2 * share) * (spheres.centres - origins)
        return replace(spheres, centres=centres, radii=spheres.radii * min(1, 4 * share))

    def _family(
        self, layers: Layers, family: dict[str, list[int]], influence: Layer | None
    ) -> Picture:
        """A point's ancestors and descendants, even from hidden levels, and what decided them."""
        shown, scene = self.look.shown(layers), {}
        for name in filter(lambda name: name in shown or name in family, layers):
            spheres = self._coloured(name, layers[name], self.look.quantity(layers, name))
            chosen = np.isin(np.arange(len(spheres.radii)), family.get(name, []))
            others = name in shown and name != RESULT
            scene[name] = self._singled_out(spheres, chosen, _FAMILY_SIZE, others=others)
        if influence is None:
            return Picture(scene)
        quantity = influence.quantities[influence.natural]
        plain = replace(self, look=Look())
        return Picture(
            scene | {"influence": plain._coloured("", influence, quantity)}, quantity.legend
        )

    def _singled_out(
        self, spheres: Spheres, chosen: NDArray[np.bool_], size: float = 1.0, *, others: bool = True
    ) -> Spheres:
        shrunk = 1.0 if spheres.normals.any() else _GHOST_SIZE  # a surface would get gaps
        radii = spheres.radii * np.where(chosen, size, shrunk * others)
        colours = np.where(chosen[:, None], spheres.colours, self.ghost)
        return Spheres(spheres.centres, radii, colours, spheres.normals)

    def _grids(self, completion: Completion) -> list[Picture]:
        """The vertices that the first grid lacks have the result's colour."""
        pictures, (first, *_) = [], completion.grids.values()
        threshold, swatches = self.look.grid_threshold, {"input": palette.INPUT}
        swatches["added"] = palette.RESULT
        for name, grid in completion.grids.items():
            kept = grid.weights > threshold
            new = (first.weights <= threshold)[kept][:, None]
            cell = np.linalg.norm(grid.steps[0]) / self.transform.frame.radius
            spheres = Spheres.of(
                self.transform.normalise(grid.above(threshold)),
                cell * np.minimum(0.15 + grid.weights[kept], 0.45),
                np.where(new, rgb(palette.RESULT), rgb(palette.INPUT)),
            )
            caption = f"{kept.sum():,} vertices above {threshold:.2f}"
            pictures.append(Picture({name: spheres}, Legend(swatches), f"{name} grid", caption))
        return pictures


def _scores(layer: Layer) -> str:
    lines = []
    for against, score in layer.scores.items():
        accuracy, completeness, chamfer = score.texts
        lines.append(f"{against}: CD {chamfer} ({accuracy} / {completeness})")
    if layer.is_complete:
        lines.insert(0, "regenerates the whole shape")
    return "\n".join(["nothing added"] * (not len(layer.points)) + lines)
