"""The scan process's jobs. Imports no Qt."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pfnet_core import Completion, Frame, PFNetError, write_cloud
from pfnet_core.datasets import SAMPLES, open_dataset
from pfnet_core.errors import NotAnObjectError
from pfnet_core.formats import AmbiguousColumnsError
from pfnet_core.geometry import Points, as_position
from pfnet_core.geometry.outliers import outliers
from pfnet_core.models.completion import MAX_GENERATED
from pfnet_core.pipeline.complete import default_confidence
from pfnet_core.scans.edits import Accept, Edit
from pfnet_core.scans.filling import SAMPLE_SIZE, sample_rows, with_parts
from pfnet_core.scans.unchanged import write_unchanged
from workbench.state.completing import ready_model
from workbench.state.outcome import Count, ModelChoice
from workbench.state.scan import holding, proposing
from workbench.state.scan.setup import Answer, Choices, Digest, Reply, ScanFile, Setup

_NEW_DRAWN = (20_000, 2 * SAMPLE_SIZE)
"""New points are thinned for drawing as the measured ones are, within these limits."""
_ALL_THE_SAME = "To fill a place all the same, click it."


def open_scan(file: ScanFile, edits: tuple[Edit, ...]) -> Digest | AmbiguousColumnsError:
    """Ambiguous columns are a question for the user rather than a failure."""
    holding.let_go()  # or two large clouds would be held at once
    proposing.forget()
    try:
        return digest(replace(file, fingerprint=holding.fingerprint(file.path)), edits)
    except AmbiguousColumnsError as question:
        return question


def digest(file: ScanFile, edits: tuple[Edit, ...]) -> Digest:
    edited = holding.edited(file, edits)
    shown = edited.source[edited.rows[sample_rows(len(edited.rows))]]
    body = shown.points[~outliers(shown.points)]
    has_size = np.ptp(body, axis=0).any()
    # A file of new points alone is shown as if it were measured.
    earlier = shown.generated & ~shown.generated.all()
    earlier_count = int(edited.source.generated[edited.rows].sum()) if earlier.any() else 0
    accepted = edited.new[sample_rows(len(edited.new), _drawn(len(edited.new), len(edited.rows)))]
    return Digest(
        file=file,
        edits=edits,
        measured=shown.points[~earlier],
        colours=shown[~earlier].colours,
        accepted=np.concatenate([shown.points[earlier], accepted]),
        frame=Frame.of_complete(body) if has_size else Frame(as_position(body[0])),
        measured_count=len(edited.rows) - earlier_count,
        accepted_count=len(edited.new) + earlier_count,
        dropped=shown.dropped,
        from_mesh=shown.from_mesh,
    )


def complete(file: ScanFile, setup: Setup, choices: Choices, device: str) -> Reply:
    choice = ModelChoice(choices.model, device)
    answer, remark = None, ""
    if setup.hole is None and setup.pose:
        return Reply()
    if setup.testing and isinstance(setup.hole, tuple):
        trial = proposing.trial(file, setup, choice, choices.category)
        answer = Answer(trial.completion, trial=trial)
    elif setup.hole is not None:
        try:
            proposal = proposing.proposal(file, setup, choice, choices.category)
        except NotAnObjectError as error:
            return Reply(remark=str(error))
        answer = _chosen(proposal, choices, len(holding.edited(file, setup.edits).rows))
        if not len(proposal.points):
            finished = proposing.is_finished(file, setup.edits)
            reason = "has been completed before" if finished else "looks complete"
            remark = f"Nothing was added, as this scan {reason}. {_ALL_THE_SAME}"
    return Reply(
        None if setup.pose else proposing.pose_of(file, setup, choice),
        answer and replace(answer, names_category=ready_model(choice).segments),
        remark,
    )


def guide_shape(category: str | None) -> Points:
    """A sample of the category, or else a chair, whose front and top are plain to see."""
    samples = open_dataset(SAMPLES)
    ranks = [
        (entry.category == category, entry.id == "sample-dining-chair") for entry in samples.entries
    ]
    return samples[ranks.index(max(ranks))].points[:1500]


def save(
    file: ScanFile, setup: Setup, choices: Choices, device: str, target: Path, rows: str
) -> int:
    """With the completion that `setup` asks for. Returns how many points were written.

    `rows` is "all", "measured" or "generated".
    """
    answer = complete(file, setup, choices, device).answer if setup.hole is not None else None
    pending = (answer.accept,) if answer and answer.accept else ()
    edited = holding.edited(file, setup.edits + pending)
    if rows == "all" and not setup.edits + pending:
        if holding.is_as_opened(file):
            write_unchanged(edited.source, Path(file.path), target)
        else:
            write_cloud(target, edited.source, overwrite=True)
        return len(edited.source)
    choice = ModelChoice(choices.model, device)
    model, category = ready_model(choice), choices.category
    if answer:
        pose, category = answer.completion.pose, answer.completion.category
    else:
        pose = proposing.pose_of(file, setup, choice)
        if model.segments and category is None:
            category = proposing.category_of(file, setup, choice)
    cloud = with_parts(edited.merged(), model, pose, category)
    if rows != "all":
        cloud = cloud[cloud.generated == (rows == "generated")]
    if not len(cloud):
        raise PFNetError(f"There are no {rows} points to write.")
    write_cloud(target, cloud, overwrite=True)
    return len(cloud)


def _chosen(proposal: Completion, choices: Choices, measured: int) -> Answer:
    from pfnet_core.models.region import select

    threshold = choices.min_confidence
    if threshold is None:
        threshold = default_confidence(proposal)
    kept, accept = select(proposal, None, threshold), None
    if len(kept.points):
        accept = Accept(
            tuple(map(as_position, kept.points)),
            _count(kept, choices.count),
            None if kept.confidence is None else tuple(kept.confidence.tolist()),
            whole=kept.hole is None,
        )
        kept = select(proposal, _drawn(accept.count, measured), threshold)
    return Answer(
        replace(kept, parts=None, input_parts=None),
        accept,
        min_confidence=threshold,
        proposed=_count(proposal, choices.count),
    )


def _count(completion: Completion, count: Count) -> int:
    if not len(completion.points):
        return 0
    if count == "match":
        return min(completion.matching_count, MAX_GENERATED)
    return count or len(completion.points)


def _drawn(new: int, measured: int) -> int:
    return min(new, int(np.clip(new * SAMPLE_SIZE / measured, *_NEW_DRAWN)))
