"""Sampling a scan of any size, and joining new points to the measured ones."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.geometry import Cloud, Indices, Points, Pose
from pfnet_core.geometry.cloud import COLOUR
from pfnet_core.geometry.outliers import outliers
from pfnet_core.models import load_model
from pfnet_core.models.completion import Confidence
from pfnet_core.taxonomy import UNLABELLED

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

SAMPLE_SIZE = 60_000
_ALL = slice(None)
_ROWS_AT_ONCE = 1_000_000
_HARMLESS_ROUNDING = 1e-5
"""As a share of the new points' extent."""


def sample_rows(count: int, size: int = SAMPLE_SIZE) -> Indices:
    """A fixed random choice of up to `size` of `count` rows, in order."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def with_new_points(
    cloud: Cloud, new: Points, kept: Indices | slice = _ALL, *, confidence: Confidence | None = None
) -> Cloud:
    """The measured points as they came, then the new ones, told apart by the field `generated`.

    A new point has the colour of a measured one near it, and zero in every other field but
    `confidence`, if that is given, in which a measured point has 1.
    `kept` does what `cloud[kept]` would, without a second copy of a large cloud.
    """
    fields = dict(cloud.fields)
    if not ("generated" in fields and "part" in fields):  # as they would be in a file of ours
        for name in filter(cloud.fields.__contains__, ("generated", "part")):
            fields[f"source_{name}"] = fields.pop(name)
        fields["generated"] = np.zeros(len(cloud), np.uint8)
    if confidence is not None:
        if "confidence" in fields and not _has_our_confidence(cloud):
            fields["source_confidence"] = fields.pop("confidence")
        # Points that an earlier completion added without one were never judged.
        fields.setdefault("confidence", (~cloud.generated).astype(np.float32))
    rows = np.arange(len(cloud))[kept]
    rows = rows[sample_rows(len(rows))]
    nearest = rows[scipy.spatial.KDTree(cloud.points[rows]).query(new)[1]]

    def extended(name: str, values: NDArray[Any]) -> NDArray[Any]:
        added = np.zeros((len(new), *values.shape[1:]), values.dtype)
        if name in (*COLOUR, "alpha"):
            added = values[nearest]
        elif name == "confidence" and confidence is not None:
            added = confidence.astype(values.dtype)
        elif name == "generated" or (name == "synthetic" and cloud.las_header):
            added += np.ones_like(added)
        return np.concatenate([values[kept], added])

    points = np.concatenate([cloud.points[kept], _as_precise_as(cloud.points[rows], new)])
    return replace(
        cloud, points=points, fields={n: extended(n, each) for n, each in fields.items()}
    )


def with_parts(cloud: Cloud, model: "Model", pose: Pose, category: str | None) -> Cloud:
    """With the field `part`, by `model` if it segments, and otherwise by the default one.

    `category` is the completion's. Where a model that segments has named none, there are no parts.
    """
    if model.segments and category is None:
        unlabelled = np.full(len(cloud), UNLABELLED, np.uint8)
        return replace(cloud, fields=cloud.fields | {"part": unlabelled})
    labeller = model if model.segments else load_model(device=str(model.device))
    sample = cloud.points[sample_rows(len(cloud))]
    sample = sample[~outliers(sample)]
    parts = labeller.segment(sample, category=category, pose=pose).astype(np.uint8)
    return replace(
        cloud, fields=cloud.fields | {"part": spread_labels(parts, sample, cloud.points)}
    )


def spread_labels(labels: Indices, sample: Points, points: Points) -> Indices:
    """For each of `points`, the label of a point of `sample` near it."""
    tree = scipy.spatial.KDTree(sample)
    pieces = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
    # Approximate, since the exact nearest of a far outlier takes long to find.
    return np.concatenate([labels[tree.query(each, eps=1, workers=-1)[1]] for each in pieces])


def _has_our_confidence(cloud: Cloud) -> bool:
    values, new = cloud.fields["confidence"], cloud.generated
    return bool(new.any() and values.dtype.kind == "f" and (values[~new] == 1).all())


def _as_precise_as(measured: Points, new: Points) -> Points:
    """Rounded to float32 where the file was, so that it need not become doubles for their sake."""
    if len(new) and (measured.astype(np.float32) == measured).all():
        rounded = new.astype(np.float32)
        if np.abs(rounded - new).max() < _HARMLESS_ROUNDING * np.ptp(new, axis=0).max():
            return rounded
    return new
