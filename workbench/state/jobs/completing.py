"""From a request to its result. A network runs once for each change that it could notice."""

import time
from dataclasses import replace
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pfnet_core import Cloud, Completion, Frame, NotAnObjectError, PFNetError, Pose, load_model
from pfnet_core.errors import explain
from pfnet_core.evaluation.methods import holds_results
from pfnet_core.models import DEFAULT_MODEL, MIN_POINTS
from pfnet_core.models.completion import Count, Stage
from pfnet_core.models.joining import joined
from pfnet_core.pipeline.attributes import described
from pfnet_core.pipeline.complete import DETAIL_SIZE, complete
from pfnet_core.pipeline.repair import Repair, Subject, Survey
from pfnet_core.scans.edits import Accept
from pfnet_core.scans.filling import SAMPLE_SIZE, sample_rows, spread_labels
from pfnet_core.scans.measuring import hole_radius
from pfnet_core.taxonomy import known_category
from workbench.state import palette
from workbench.state.document import Choices, Document, ShapeName
from workbench.state.jobs import holding, layering, surveying
from workbench.state.jobs.results import look_up
from workbench.state.jobs.spoiling import Spoiled, spoil
from workbench.state.layers import Layer, Scalars
from workbench.state.result import ModelChoice, Request, Result

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

_NEW_DRAWN = (20_000, 2 * SAMPLE_SIZE)
"""New points are thinned for drawing as the measured ones are, within these limits."""


class Proposal(NamedTuple):
    spoiled: Spoiled
    completions: list[Completion]
    """One for each hole that the model was told of, with all that it would add, however unsure."""
    seconds: float = 0.0
    remark: str = ""


def solve(request: Request) -> Result | str:
    """Or why the model's weights are refused."""
    try:
        model = ready_model(request.model)
    except (PFNetError, OSError) as error:
        return explain(error)
    document, choices = request.document, request.choices
    spoiled, completions, seconds, remark = proposal_for(request)
    pose = document.pose or found_pose(document, request.model)
    result = Result(
        request,
        spoiled.layers(),
        pose or (completions[0].pose if completions else Pose()),
        remark=remark,
        seconds=seconds,
        device=str(model.device),
        parameters=model.network.parameter_count,
        heeds_hint=not (document.is_crop and model.wants_complete_frame),
        segments=model.segments,
        has_guesses=model.has_guesses,
    )
    if completions:
        result = _chosen(result, _joined(completions), choices, spoiled)
        layering.add_generated(result, spoiled, regenerates=model.network.regenerates_whole)
        if model.segments or request.wants_parts:
            other = replace(request.model, source=DEFAULT_MODEL, opening=0)
            labeller = model if model.segments else ready_model(other)
            layering.add_parts(result, spoiled, labeller)
            result = replace(result, labelled_by=labeller.name)
    result.layers.update(spoiled.normals())
    if document.file:
        result.layers["guide"] = layering.guide(result, spoiled.partial.frame)
    if document.file and not document.is_spoiled:
        whole = completed(request, result.accept) if choices.surface else None
        result = surveying.with_findings(result, survey_for(request), whole)
    return result


def survey_for(request: Request) -> Survey:
    """Of the measured points alone, so that no mark or accepted point changes what is listed."""
    document = request.document
    plain = replace(document.plain, rotation=document.rotation, skipped=document.skipped)
    found = proposal_for(replace(request, document=plain)).completions
    if found and isinstance(found[0], Repair):
        return found[0]
    return Survey(subjects=(Subject(1, document.pose or Pose(), request.choices.category),))


def completed(request: Request, pending: Accept | None) -> Cloud:
    """Every measured and new point, as they are saved."""
    choices = Choices(category=request.choices.category, seed=request.choices.seed)
    return _completed(Request(request.document, choices, request.model), pending)


def solve_pane(request: Request) -> Result | str:
    """A pane may also show a folder of results."""
    return look_up(request) if holds_results(request.model.source) else solve(request)


def solve_each(requests: list[Request]) -> dict[str, Result | str]:
    """One model's failure leaves the others their results."""
    results: dict[str, Result | str] = {}
    for request in requests:
        try:
            results[request.model.source] = solve_pane(request)
        except PFNetError as error:
            results[request.model.source] = explain(error)
    return results


def proposal_for(request: Request) -> Proposal:
    document, choices = request.document, request.choices
    count = choices.count if document.is_crop else None
    return _proposal(document, request.model, choices.category, count, choices.seed)


def found_pose(document: Document, choice: ModelChoice) -> Pose | None:
    """For the measured points alone, so that no hint, cut or accepted point turns the view."""
    return _found_pose(document.plain, choice)


def influence(request: Request, seed: int | None) -> Layer | None:
    """`seed` is a point of the first level."""
    from pfnet_core.models import inspection

    if seed is None:
        return None
    spoiled, completions, *_ = proposal_for(request)
    hole, row = divmod(seed, len(next(iter(completions[0].levels.values()))))
    if not (found := inspection.influence(ready_model(request.model), completions[hole], row)):
        return None
    high, stops = float(np.quantile(found.weights, 0.97)), palette.INFLUENCE_STOPS
    weights = Scalars(found.weights, found.name, found.meaning, 0, high, stops)
    radius = 1.4 * max(
        holding.BEAD_RADIUS * spoiled.partial.frame.radius, spoiled.partial.layer.radius
    )
    return Layer(found.points, palette.INPUT, radius, quantities={"": weights})


def stages(choice: ModelChoice) -> list[Stage]:
    from pfnet_core.models import inspection

    return inspection.stages(ready_model(choice))


def warm_up(choice: ModelChoice) -> None:
    ready_model(choice)


@lru_cache(maxsize=8)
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


@lru_cache(maxsize=1)
def _completed(request: Request, pending: Accept | None) -> Cloud:
    document, survey = request.document, survey_for(request)
    edited = holding.edited(document.source, document.edits + ((pending,) if pending else ()))
    edited = replace(edited, new=survey.above_the_floor(edited.new))
    return described(edited.merged(), len(edited.new), survey, ready_model(request.model))


@lru_cache(maxsize=8)
def _found_pose(plain: Document, choice: ModelChoice) -> Pose | None:
    completions = _proposal(plain, choice, None, None, 0).completions
    return completions[0].pose if completions else None


@lru_cache(maxsize=8)
def _proposal(
    document: Document, choice: ModelChoice, category: str | None, count: Count, seed: int
) -> Proposal:
    source, hint, pose, model = document.source, document.hint, document.pose, ready_model(choice)
    is_plain = hint in ("auto", "find") and not (
        document.is_spoiled or any(isinstance(edit, Accept) for edit in document.edits)
    )
    if pose is None and not is_plain:
        pose = found_pose(document, choice)
    spoiled = spoil(document, pose or Pose())
    if hint is None:
        return Proposal(spoiled, [])
    if isinstance(source, ShapeName) and len(spoiled.partial.cloud) < MIN_POINTS:  # as in KITTI
        return Proposal(spoiled, [], remark=f"A model needs at least {MIN_POINTS} points.")
    scan, started = spoiled.partial, time.perf_counter()
    told = spoiled.holes if hint == "auto" and not document.sensor else []
    holes: list[Any] = [hint] if isinstance(hint, tuple) else [*told] or [None]
    if isinstance(source, ShapeName) and document.is_crop:  # as it is scored
        frame = Frame() if model.wants_complete_frame else None
        category = category or known_category(source.category)
        options: dict[str, Any] = {"count": count, "frame": frame, "category": category}
        found = [
            model.complete(scan.cloud.points, h, pose=pose, seed=seed, **options) for h in holes
        ]
        return Proposal(spoiled, found, time.perf_counter() - started)
    cloud, factor = scan.cloud, scan.factor
    if is_plain and factor > 1:  # holes and small objects need more points than are drawn
        whole = holding.edited(source, document.edits)
        cloud = whole.source[whole.rows[sample_rows(len(whole.rows), DETAIL_SIZE)]]
        factor = len(whole.rows) / len(cloud)
    finished = not document.is_spoiled and holding.is_finished(source, document.edits)
    if finished != cloud.generated.any():  # a sample may miss the few points that show it
        marks = np.full(len(cloud), finished, np.uint8)
        cloud = replace(cloud, fields=cloud.fields | {"generated": marks, "part": marks})
    if document.sensor:
        cloud = replace(cloud, sensors=())
    options = {"model": model, "category": category, "count": None, "min_confidence": 0}
    if skip := document.skipped * is_plain:  # another release may have found more holes
        found = _proposal(replace(document, skipped=()), choice, category, count, seed).completions
        listed = sum(len(each.holes) for each in found if isinstance(each, Repair))
        skip = tuple(number for number in skip if number <= listed)
    options |= {"skip": skip, "find_floor": document.finds_floor}
    try:
        repairs = [complete(cloud, hole, pose=pose, seed=seed, **options) for hole in holes]
    except NotAnObjectError as error:
        return Proposal(spoiled, [], remark=str(error))
    if len(cloud) > len(scan.cloud) and (parts := repairs[0].input_parts) is not None:
        parts = spread_labels(parts, cloud.points, scan.cloud.points)
        repairs = [replace(repairs[0], input_parts=parts)]
    reason = "has been completed before" if finished else "looks complete"
    remark = f"Nothing was added, as this scan {reason}. To fill a place all the same, mark it."
    return Proposal(
        spoiled,
        [each.scaled_up(factor) for each in repairs],
        time.perf_counter() - started,
        "" if len(repairs[0].points) or (document.skipped and is_plain) else remark,
    )


def _joined(completions: list[Completion]) -> Repair:
    repairs = [
        each if isinstance(each, Repair) else Repair.of(each, Subject(1, each.pose, each.category))
        for each in completions
    ]
    whole = joined(repairs)
    own: dict[str, Any] = {n: getattr(whole, n) for n in ("levels", "level_parts", "parents")}
    return replace(reduce(Repair.joined, repairs), matching_count=whole.matching_count, **own)


def _chosen(result: Result, proposal: Repair, choices: Choices, spoiled: Spoiled) -> Result:
    document, threshold = result.request.document, choices.min_confidence
    if threshold is None:
        threshold = proposal.default_threshold
    kept = proposal.above(threshold)
    wanted = None if document.is_crop else choices.count
    count, accept, radius = kept.count_for(wanted), None, None
    if not document.is_spoiled:
        mark = document.hint if isinstance(document.hint, tuple) else None
        radius = hole_radius(spoiled.partial.cloud.points, mark, kept.points)
        rims = [hole.rim for hole in proposal.holes if hole.kind == "hole"]
        if mark:
            rims = [rim for rim in rims if np.linalg.norm(rim.centre - mark) < rim.radius]
        # An oval's nearest side, and the new points of several holes, understate the size.
        radius = radius and max([radius, *(rim.radius for rim in rims)])
        accept = kept.accepted(wanted) if count else None
    if count and wanted:
        kept = kept.spread(min(count, int(np.clip(count / spoiled.partial.factor, *_NEW_DRAWN))))
    return replace(
        result,
        completion=replace(kept, subjects=(), layout=None),  # they are large, and stay here
        accept=accept,
        count=count,
        proposed=proposal.above(0).count_for(wanted),
        threshold=threshold,
        hole_radius=radius,
    )


holding.WHOLE_CACHES.append(_completed)
