"""The model's process's jobs. Imports neither Qt nor, until it runs, torch."""

import time
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core import Completion, Frame, Pose, load_model
from pfnet_core.datasets import Shape
from pfnet_core.evaluation.metrics import Distances, Errors
from pfnet_core.geometry import Indices, Points
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.taxonomy import UNLABELLED, known_category
from workbench.state.outcome import (
    INPUT,
    REMOVED,
    RESULT,
    Layer,
    ModelChoice,
    Outcome,
    Request,
    scale_layer,
)

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


def complete(request: Request) -> Outcome:
    model, shape, cut = ready_model(request.model), request.shape, request.cut
    gone = cut.removes(shape)
    partial, missing = shape.points[~gone], shape.points[gone]
    category = known_category(shape.entry.category)
    started = time.perf_counter()
    completion = model.complete(
        partial,
        None if cut.blind else cut.hole or missing.mean(axis=0),
        category=category,
        pose=Pose(),
        count=request.count,
        seed=request.seed,
        frame=Frame() if model.wants_complete_frame else None,
    )
    seconds = time.perf_counter() - started

    complete_levels = model.network.regenerates_whole
    layers = {INPUT: Layer(partial, shape.parts[~gone]), REMOVED: Layer(missing, shape.parts[gone])}
    for name, level in completion.levels.items():
        layers[name] = _measured(level, shape, shape.points if complete_levels else missing)
    *_, last = completion.levels.values()
    if not len(completion.points):
        layers[RESULT] = _nothing_added(partial, missing)
    elif complete_levels or request.count or not np.array_equal(completion.points, last):
        layers[RESULT] = _measured(completion.points, shape, missing)
    for number, scale in enumerate(completion.scales):
        layers[scale_layer(number)] = _measured(scale, shape, None)

    labeller = model if model.segments else None
    if request.wants_parts and not labeller:
        labeller = ready_model(ModelChoice(DEFAULT_MODEL, request.model.device))
    if labeller:
        layers = _labelled(layers, completion, None if model.segments else labeller, category)
    return Outcome(
        request=request,
        completion=completion,
        layers=layers,
        complete_levels=complete_levels,
        seconds=seconds,
        device=str(model.device),
        heeds_hole=not model.wants_complete_frame,
        segments=model.segments,
        labelled_by=labeller.name if labeller else None,
        parameters=model.network.parameter_count,
    )


def warm_up(choice: ModelChoice) -> None:
    ready_model(choice)


@lru_cache(maxsize=6)
def ready_model(choice: ModelChoice) -> "Model":
    share_the_cores()
    model = load_model(choice.source, choice.device)
    # The first call compiles the kernels, which should not count as a completion's time.
    model.complete(np.random.default_rng(0).random((64, 3)), hole=(0, 0, 0), pose=Pose())
    return model


@lru_cache(maxsize=1)
def share_the_cores() -> None:
    """Threads gain little on one small cloud, and would fight the renderer for the cores."""
    import torch

    torch.set_num_threads(max(1, torch.get_num_threads() // 2))


def _measured(points: Points, shape: Shape, truth: Points | None) -> Layer:
    distances = None if truth is None else Distances.between(points, truth, _nearest_rows)
    return Layer(points, shape.parts[_nearest_rows(points, shape.points)], None, distances)


class _OneWay(Distances):
    @property
    def errors(self) -> Errors:
        return Errors(0.0, 1000 * float(np.mean(self.from_truth**2)))


def _nothing_added(partial: Points, missing: Points) -> Layer:
    """No point is off the surface, and the removed ones are as far off as the input leaves them."""
    left, none = Distances.between(partial, missing, _nearest_rows), np.arange(0)
    distances = _OneWay(np.empty(0), left.from_truth, none, left.nearest_predicted)
    return Layer(np.empty((0, 3)), none, None, distances)


def _nearest_rows(points: Points, targets: Points) -> Indices:
    """Faster than building a tree, and single precision will do within the unit sphere."""
    import torch

    from pfnet_core.ops import nearest_indices

    batches = (torch.from_numpy(each).float()[None] for each in (points, targets))
    return nearest_indices(*batches)[0].numpy()


def _labelled(
    layers: dict[str, Layer], completion: Completion, labeller: "Model | None", category: str | None
) -> dict[str, Layer]:
    """A layer that the model did not label takes the parts of the nearest points that it did."""
    completed = np.concatenate([layers[INPUT].points, completion.points])
    own: dict[str, Indices] = dict(completion.level_parts)
    if completion.input_parts is not None and completion.parts is not None:
        parts = np.concatenate([completion.input_parts, completion.parts])
    elif labeller:
        parts = labeller.segment(completed, category=category, pose=Pose())
    else:  # the model segments, and finds it to be of none of the categories
        parts = np.full(len(completed), UNLABELLED)
    own[INPUT], own[RESULT] = np.split(parts, [len(layers[INPUT].points)])

    def parts_of(name: str) -> Indices:
        return own[name] if name in own else parts[_nearest_rows(layers[name].points, completed)]

    return {name: replace(layer, predicted_parts=parts_of(name)) for name, layer in layers.items()}
