"""A completion as layers, with their errors and parts."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core import Frame
from pfnet_core.datasets import SAMPLES, open_dataset
from pfnet_core.geometry import Points
from pfnet_core.models.completion import USUAL_COUNT
from pfnet_core.taxonomy import UNLABELLED
from workbench.state import palette
from workbench.state.jobs.holding import BEAD_RADIUS, points_layer
from workbench.state.jobs.spoiling import Spoiled
from workbench.state.layers import (
    ACCURACY,
    CONFIDENCE,
    INPUT,
    PREDICTED_PART,
    RESULT,
    TRUE_PART,
    WRONG_PART,
    Layer,
    Parts,
    Scalars,
    Score,
    scale_layer,
)
from workbench.state.look import stages_of
from workbench.state.result import Result

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

Floats = NDArray[np.floating]

_COARSEST_RADIUS = 0.021


def add_generated(result: Result, spoiled: Spoiled, *, regenerates: bool) -> None:
    """The levels, the result if it is not the last of them, and what the encoder read."""
    completion, layers, size = result.completion, result.layers, spoiled.partial.frame.radius
    assert completion is not None
    names, is_crop = list(completion.levels), result.request.document.is_crop
    radii = np.linspace(BEAD_RADIUS, _COARSEST_RADIUS, len(names))[::-1]
    for depth, (name, points) in enumerate(completion.levels.items()):
        colour = palette.LEVELS[(depth - len(names)) % len(palette.LEVELS)]
        layers[name] = level = Layer(points, colour, radii[depth] * size, "A level of the decoder")
        level.is_stage, level.is_complete = True, regenerates
        if depth:
            level.origins = completion.levels[names[depth - 1]][completion.parents[name]]
        else:
            level.origins = np.array(completion.hole or points.mean(axis=0))
    if regenerates or not (is_crop and np.array_equal(completion.points, layers[names[-1]].points)):
        layers[RESULT] = _result_layer(completion.points, spoiled)
        layers[RESULT].visible = not (regenerates and is_crop)
        if completion.confidence is not None:
            detail = "their chance of lying on the true surface"
            layers[RESULT].natural = "" if is_crop or spoiled.holes else CONFIDENCE
            layers[RESULT].quantities[CONFIDENCE] = Scalars(
                completion.confidence, "Confidence", detail, stops=palette.CONFIDENCE_STOPS
            )
    for number, points in enumerate(completion.scales or [completion.seen]):
        colour, radius = palette.SCALES[number % len(palette.SCALES)], 0.017 + 0.005 * number
        layers[scale_layer(number)] = Layer(points, colour, radius * size, "What the encoder reads")
    if spoiled.missing or spoiled.truth:
        _measure(result, spoiled)


def add_given(result: Result, spoiled: Spoiled, points: Points, *, is_complete: bool) -> None:
    """Points that were made elsewhere: the whole output, or the new ones."""
    result.layers[RESULT] = layer = _result_layer(points, spoiled)
    layer.visible, layer.is_complete = True, is_complete
    if len(points) and (spoiled.missing or spoiled.truth):
        _measure(result, spoiled)


def add_parts(result: Result, spoiled: Spoiled, labeller: "Model") -> None:
    """A layer that the model did not label takes the parts of the nearest points that it did."""
    completion = result.completion
    assert completion is not None
    completed = np.concatenate([spoiled.partial.cloud.points, completion.points])
    if completion.input_parts is not None and completion.parts is not None:
        parts = np.concatenate([completion.input_parts, completion.parts])
    elif result.segments:  # and finds it to be of none of the categories
        parts = np.full(len(completed), UNLABELLED)
    else:
        parts = labeller.segment(completed, category=completion.category, pose=completion.pose)
    given, new = np.split(parts, [len(spoiled.partial.cloud)])
    own = completion.level_parts | {INPUT: given[~spoiled.partial.generated], RESULT: new}
    tree = _tree(completed)
    for name, layer in result.layers.items():
        if layer.vectors is None:
            said = own[name] if name in own else parts[tree.query(layer.points, eps=0.2)[1]]
            layer.quantities[PREDICTED_PART] = Parts(said)
            if (true := layer.values(TRUE_PART)) is not None:
                right = (said == true) | (true == UNLABELLED)
                layer.quantities[WRONG_PART] = Parts(np.where(right, UNLABELLED, said))


def guide(result: Result, frame: Frame) -> Layer:
    """It alone is in the view's coordinates, so that it stays put while the scan is turned."""
    about = "A sample shape, standing as the networks expect"
    category = (result.completion or result.request.choices).category
    return Layer(_guide_shape(category), palette.MISSING, 0.006 * frame.radius, about)


@lru_cache(maxsize=4)
def _guide_shape(category: str | None) -> Points:
    """A sample of the category, or else a chair, whose front and top are plain to see."""
    samples = open_dataset(SAMPLES)
    ranks = [(e.category == category, e.id == "sample-dining-chair") for e in samples.entries]
    return samples[ranks.index(max(ranks))].points[:1500]


def _result_layer(points: Points, spoiled: Spoiled) -> Layer:
    given = spoiled.partial.layer
    dense = given.normals is not None
    layer = points_layer(points, palette.RESULT, spoiled.partial.frame, 0 if dense else len(points))
    if layer.normals is None:  # more beads in the same hole are smaller, or they would be a blob
        layer.radius /= max(1, len(points) / USUAL_COUNT) ** (0.3 if spoiled.holes else 0.1)
    elif layer.radius < 2 * given.radius:
        layer.radius = given.radius
    layer.about, layer.is_stage = "The points that the model returns", True
    return layer


def _measure(result: Result, spoiled: Spoiled) -> None:
    """Give each stage its distances, true parts and scores, and the answer its error vectors."""
    layers, scan, truth = result.layers, spoiled.partial, spoiled.truth
    given, squared = scan.cloud.points, not result.request.document.file
    missing = spoiled.missing.points if spoiled.missing else given[:0]
    known = [truth] if truth else [each for each in (scan.layer, spoiled.missing) if each]
    complete = np.concatenate([each.points for each in known])
    parts = [each.quantities[TRUE_PART].values for each in known if TRUE_PART in each.quantities]
    to_complete, to_given = _tree(complete), _tree(given)
    to_missing = _tree(missing)
    left_open = to_given.query(missing)[0]
    if truth:
        given_off, truth_open = to_complete.query(given)[0], to_given.query(complete)[0]
    else:
        given_off, truth_open = np.zeros(len(given)), np.append(np.zeros(len(given)), left_open)

    def score(accuracy: Floats, completeness: Floats, weights: Floats | None = None) -> Score:
        power, scale = (2, 1000) if squared else (1, 1)
        first = np.average(accuracy**power, weights=weights) if len(accuracy) else 0
        return Score(float(scale * first), float(scale * np.mean(completeness**power)), squared)

    def distances(values: Floats, title: str) -> Scalars:
        unit = "in radii of the shape" if squared else "in the file's units"
        high = float(f"{palette.LARGEST_ERROR * scan.frame.radius:.1g}")
        return Scalars(values, title, unit, high=high)

    # A file's own points are not the complete object, so a test on it scores the cut alone.
    knows_all = bool(truth) or squared
    if knows_all:
        layers[INPUT].scores["complete"] = score(given_off, truth_open)
    for name in stages_of(layers):
        layer = layers[name]
        to_layer, (off, nearest) = _tree(layer.points), to_complete.query(layer.points)
        from_cut = off if truth else to_missing.query(layer.points)[0]
        accuracy = from_cut if squared and not layer.is_complete else off
        uncovered = to_layer.query(missing)[0]
        if (truth and not layer.is_complete) or not len(layer.points):
            uncovered = np.minimum(uncovered, left_open)
        layer.quantities[ACCURACY] = distances(accuracy, "Distance to the nearest true point")
        layer.uncovered = distances(uncovered, f"Distance to the nearest {name} point")
        if parts:
            layer.quantities[TRUE_PART] = Parts(np.concatenate(parts)[nearest])
        if layer.is_complete:
            layer.scores["complete"] = score(off, to_layer.query(complete)[0])
        elif len(missing):
            # A test on a file cannot judge the points that fill its real holes.
            judged = knows_all | (from_cut <= from_cut.min(initial=np.inf) + 2 * left_open.max())
            layer.scores["missing"] = score(accuracy[judged], uncovered)
        if knows_all and not layer.is_complete and layer is result.answer:
            stands_for = scan.factor, result.count / max(len(off), 1)
            weights = np.repeat(stands_for, (len(given), len(off)))
            together, some = truth_open.copy(), truth_open > 0
            together[some] = np.minimum(together[some], to_layer.query(complete[some])[0])
            layer.scores["complete"] = score(np.append(given_off, off), together, weights)
    if (answer := result.answer) and len(answer.points):
        tree = to_missing if squared and not (truth or answer.is_complete) else to_complete
        about, radius = "From each new point to the nearest true one", 0.003 * scan.frame.radius
        vectors = tree.data[tree.query(answer.points)[1]] - answer.points
        layers["errors"] = Layer(answer.points, palette.SELECTED, radius, about, vectors=vectors)


def _tree(points: Points) -> "scipy.spatial.KDTree":
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
