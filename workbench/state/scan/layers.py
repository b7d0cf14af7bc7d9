"""From a scan and its completion to the spheres on screen."""

import numpy as np

from pfnet_core.geometry import Points, Transform
from pfnet_core.models.completion import Confidence
from pfnet_core.scans.edits import Select
from workbench.scene import Colours, Scene, Spheres, rgb
from workbench.state import palette
from workbench.state.scan.setup import Answer, Choices, Digest

MEASURED, NEW = "measured", "new"
_LARGEST_RADIUS = 0.013
_SEEN_RADIUS = 0.014


def shown_confidence(choices: Choices, answer: Answer | None) -> Confidence | None:
    """That of the new points, if they are coloured by it."""
    shown = choices.shows_confidence and answer and answer.accept
    return answer.completion.confidence if answer and shown else None


def scan_scene(
    digest: Digest,
    transform: Transform,
    choices: Choices,
    answer: Answer | None,
    ghost: Colours,
    guide: Points | None = None,
    selection: Select | None = None,
) -> Scene:
    radius = choices.point_size * min(_LARGEST_RADIUS, 0.9 / len(digest.measured) ** 0.5)
    colours = rgb(palette.INPUT)
    if choices.shows_seen and answer:
        colours = ghost
    elif choices.shows_colours and digest.colours is not None:
        colours = digest.colours
    scene = {
        MEASURED: Spheres.of(digest.measured, radius, colours),
        "accepted": Spheres.of(digest.accepted, radius, rgb(palette.LEVELS[1])),
    }
    if selection:
        for name, layer in scene.items():
            inside = selection.contains(layer.centres)[:, None]
            scene[name] = Spheres(
                layer.centres, layer.radii, np.where(inside, rgb(palette.SELECTED), layer.colours)
            )
    if answer:
        new = answer.completion.points
        # A few points in a dense scan are drawn larger, or they would be lost in it.
        size = max(radius, min(_LARGEST_RADIUS, 0.22 / max(len(new), 1) ** 0.5))
        scene[NEW] = Spheres.of(new, size, rgb(palette.LEVELS[-1]))
        if (confidence := shown_confidence(choices, answer)) is not None:
            scene[NEW] = Spheres.of(new, size, palette.confidence_colours(confidence))
        if trial := answer.trial:
            errors = palette.error_colours(trial.distances.to_truth / transform.frame.radius)
            scene[NEW] = Spheres.of(new, size, errors)
            layer = scene[MEASURED]
            gone = np.linalg.norm(layer.centres - trial.position, axis=1) <= trial.reach
            scene[MEASURED] = layer[~gone]
            scene["removed"] = Spheres.of(layer.centres[gone], radius, ghost)
        if choices.shows_seen:
            scene["seen"] = Spheres.of(answer.completion.seen, _SEEN_RADIUS, rgb(palette.INPUT))
    scene = {
        name: Spheres(transform.normalise(each.centres), each.radii, each.colours)
        for name, each in scene.items()
    }
    if choices.shows_guide and guide is not None:
        scene["guide"] = Spheres.of(guide, 0.006, rgb(palette.REMOVED))
    return {name: layer for name, layer in scene.items() if len(layer.centres)}
