"""The scan process's jobs. It alone holds the whole cloud. Imports no Qt."""

import hashlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pfnet_core import Cloud, Frame, PFNetError, Pose, read_cloud, write_cloud
from pfnet_core.datasets import SAMPLES, open_dataset
from pfnet_core.evaluation.trial import try_at
from pfnet_core.formats import AmbiguousColumnsError
from pfnet_core.geometry import Points, as_position
from pfnet_core.geometry.outliers import outliers
from pfnet_core.pipeline import posing
from pfnet_core.pipeline.edits import Accept, Edit, Edited
from pfnet_core.pipeline.filling import count_for, sample_rows, with_parts
from workbench.state.completing import ready_model
from workbench.state.outcome import Count, ModelChoice
from workbench.state.scan.setup import Answer, Digest, ScanFile, Setup

_MAX_NEW_DRAWN = 20_000
_FINGERPRINT_BYTES = 2**20


def open_scan(file: ScanFile, edits: tuple[Edit, ...]) -> Digest | AmbiguousColumnsError:
    """Ambiguous columns are a question for the user rather than a failure."""
    for cached in (_read, _edited, _sample):
        cached.cache_clear()  # or two large clouds would be held at once
    try:
        return digest(replace(file, fingerprint=fingerprint(file.path)), edits)
    except AmbiguousColumnsError as question:
        return question


def fingerprint(path: str) -> str:
    with Path(path).open("rb") as file:
        start = hashlib.sha256(file.read(_FINGERPRINT_BYTES)).hexdigest()[:16]
        return f"{file.seek(0, 2)}-{start}"


def digest(file: ScanFile, edits: tuple[Edit, ...]) -> Digest:
    edited = _edited(file, edits)
    shown = edited.source[edited.rows[sample_rows(len(edited.rows))]]
    body = shown.points[~outliers(shown.points)]
    has_size = np.ptp(body, axis=0).any()
    # A file of new points alone is shown as if it were measured.
    earlier = shown.generated & ~shown.generated.all()
    earlier_count = int(edited.source.generated[edited.rows].sum()) if earlier.any() else 0
    accepted = edited.new[sample_rows(len(edited.new), _MAX_NEW_DRAWN)]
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


def complete(
    file: ScanFile, setup: Setup, choice: ModelChoice, category: str | None, count: Count
) -> Answer:
    from pfnet_core.models.region import resample

    model, (sample, total) = ready_model(choice), _sample(file, setup.edits)
    hole = None if setup.hole == "find" else setup.hole
    if setup.testing and hole:
        measured = digest(file, setup.edits).measured  # new points are no truth
        trial = try_at(model, measured, hole, pose=setup.pose, category=category)
        return Answer(trial.completion, trial=trial)
    told: dict[str, Any] = {"hole": hole, "pose": setup.pose, "category": category}
    result = model.complete(sample, **told)
    wanted = count_for(model, sample, total, count, **told) or len(result.points)
    drawn, _ = resample(result.points, min(wanted, _MAX_NEW_DRAWN), np.random.default_rng(0))
    accept = Accept(tuple(map(as_position, result.points)), wanted)
    return Answer(replace(result, points=drawn, parts=None, input_parts=None), accept)


def suggest_pose(file: ScanFile, edits: tuple[Edit, ...], choice: ModelChoice) -> Pose:
    return posing.suggest_pose(ready_model(choice), _sample(file, edits)[0])


def guide_shape(category: str | None) -> Points:
    """A sample of the category, or else a chair, whose front and top are plain to see."""
    samples = open_dataset(SAMPLES)
    ranks = [
        (entry.category == category, entry.id == "sample-dining-chair") for entry in samples.entries
    ]
    return samples[ranks.index(max(ranks))].points[:1500]


def save(
    file: ScanFile, setup: Setup, choice: ModelChoice, category: str | None, target: Path, rows: str
) -> int:
    """`rows` is "all", "measured" or "generated". Returns how many points were written."""
    edited = _edited(file, setup.edits)
    cloud = with_parts(edited.merged(), ready_model(choice), setup.pose, category)
    if rows != "all":
        cloud = cloud[cloud.generated == (rows == "generated")]
    if not len(cloud):
        raise PFNetError(f"There are no {rows} points to write.")
    write_cloud(target, cloud, overwrite=True)
    return len(cloud)


@lru_cache(maxsize=6)
def _edited(file: ScanFile, edits: tuple[Edit, ...]) -> Edited:
    if edits:
        return _edited(file, edits[:-1]).after(edits[-1])
    return Edited.of(_read(file))


@lru_cache(maxsize=1)
def _read(file: ScanFile) -> Cloud:
    if fingerprint(file.path) != file.fingerprint:
        raise PFNetError(f"{file.path} has changed since it was opened: open it again.")
    return read_cloud(file.path, file.columns)


@lru_cache(maxsize=1)
def _sample(file: ScanFile, edits: tuple[Edit, ...]) -> tuple[Points, int]:
    """Of the measured and the accepted points alike, and how many it stands for."""
    edited = _edited(file, edits)
    measured, total = len(edited.rows), len(edited.rows) + len(edited.new)
    old, new = np.split(rows := sample_rows(total), [np.searchsorted(rows, measured)])
    return np.concatenate(
        [edited.source.points[edited.rows[old]], edited.new[new - measured]]
    ), total
