"""What the networks say of the open scan, kept so that they run once a change. Imports no Qt."""

from functools import lru_cache

import numpy as np

from pfnet_core import Cloud, Completion, Pose
from pfnet_core.evaluation.trial import Trial, try_at
from pfnet_core.pipeline.complete import complete, scaled_up, scan_model_for
from pfnet_core.scans.edits import Accept, Edit
from pfnet_core.scans.filling import sample_rows
from workbench.state.completing import ready_model
from workbench.state.outcome import ModelChoice
from workbench.state.scan import holding
from workbench.state.scan.setup import ScanFile, Setup

_found: dict[tuple[ScanFile, tuple[Edit, ...], ModelChoice], Pose] = {}


def forget() -> None:
    _found.clear()
    for cached in (proposal, trial):
        cached.cache_clear()


def pose_of(file: ScanFile, setup: Setup, choice: ModelChoice) -> Pose:
    """The user's, or else that found for the measured points, so that accepting turns nothing."""
    if setup.pose:
        return setup.pose
    key = file, _cleaning(setup.edits), choice
    if key not in _found:
        points, _ = holding.sample(file, _cleaning(setup.edits))
        _found[key] = scan_model_for(ready_model(choice)).orient(points)
    return _found[key]


@lru_cache(maxsize=4)
def proposal(file: ScanFile, setup: Setup, choice: ModelChoice, category: str | None) -> Completion:
    """All that the model would add, however unsure, for `select` to choose from."""
    points, total = holding.sample(file, setup.edits)
    hole = None if setup.hole == "find" else setup.hole
    # The sample may have missed the few points that show it.
    marks = np.full(len(points), hole is None and is_finished(file, setup.edits), np.uint8)
    finds_pose = setup.pose is None and hole is None and _cleaning(setup.edits) == setup.edits
    result = complete(
        Cloud(points, {"generated": marks, "part": marks}),
        hole,
        model=ready_model(choice),
        pose=None if finds_pose else pose_of(file, setup, choice),
        category=category,
        count=None,
        min_confidence=0,
    )
    if finds_pose:
        _found[file, setup.edits, choice] = result.pose
    return scaled_up(result, total / len(points))


@lru_cache(maxsize=1)
def trial(file: ScanFile, setup: Setup, choice: ModelChoice, category: str | None) -> Trial:
    assert isinstance(setup.hole, tuple)
    scan = holding.edited(file, setup.edits)
    shown = scan.source[scan.rows[sample_rows(len(scan.rows))]]
    measured = shown.points[~shown.generated | shown.generated.all()]  # new points are no truth
    pose = pose_of(file, setup, choice)
    return try_at(ready_model(choice), measured, setup.hole, pose=pose, category=category)


def category_of(file: ScanFile, setup: Setup, choice: ModelChoice) -> str | None:
    """What the model takes the measured points for."""
    points, _ = holding.sample(file, _cleaning(setup.edits))
    return ready_model(choice).complete(points, pose=pose_of(file, setup, choice)).category


def is_finished(file: ScanFile, edits: tuple[Edit, ...]) -> bool:
    """Whether the file has been completed before, or all that it lacked has been accepted."""
    scan = holding.edited(file, edits)
    accepted = len(scan.new) and any(isinstance(edit, Accept) and edit.whole for edit in edits)
    return bool(accepted or scan.source.generated[scan.rows].any())


def _cleaning(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    return tuple(edit for edit in edits if not isinstance(edit, Accept))
