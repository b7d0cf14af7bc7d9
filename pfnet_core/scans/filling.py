"""Sampling a scan of any size, and joining new points to the measured ones."""

from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.formats import splats
from pfnet_core.geometry import Cloud, Indices, Mesh, Points
from pfnet_core.geometry.fields import COLOUR, Fields, has_numbers, padded
from pfnet_core.models.completion import Confidence
from pfnet_core.taxonomy import UNLABELLED

SAMPLE_SIZE = 60_000
_ALL = slice(None)
_ROWS_AT_ONCE = 1_000_000
_FROM_THE_NEAREST = (*COLOUR, "alpha", *splats.BASE_COLOUR)


class Method(IntEnum):
    """What made a point: the values of the field `method`."""

    MEASURED = 0
    NETWORK = 1
    CONTINUED = 2
    MIRRORED = 3
    CLOSED = 4
    """A mesh's own way across a gap, where there is no point to follow."""


def sample_rows(count: int, size: int = SAMPLE_SIZE) -> Indices:
    """A fixed random choice of up to `size` of `count` rows, in order."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def with_new_points(
    cloud: Cloud,
    new: Points,
    kept: Indices | slice = _ALL,
    *,
    confidence: Confidence | None = None,
    fields: Fields | None = None,
) -> Cloud:
    """The measured points as they came, then the new ones, told apart by the field `generated`.

    A new point has the colour of a measured one near it, and zero in every other field but those
    given: `confidence`, in which a measured point has 1, and `fields`, in which it has 0. A mesh
    keeps its faces, and gets the new points as further vertices.
    `kept` does what `cloud[kept]` would, without a second copy of a large cloud; of a mesh, it
    keeps the faces that lie among those samples.
    """
    given = fields or {}
    cloud = _with_own_fields_apart(cloud, list(given), judged=confidence is not None)
    rows = np.arange(len(cloud))[kept]
    mesh = cloud.mesh
    if mesh and len(rows) < len(cloud):
        mesh = _cropped(mesh, cloud.points, rows)
    rows = rows[sample_rows(len(rows))]
    nearest = rows[scipy.spatial.KDTree(cloud.points[rows]).query(new)[1]]
    added = {
        name: cloud.fields[name][nearest] for name in _FROM_THE_NEAREST if name in cloud.fields
    }
    constants = splats.shapes_for(new, cloud.fields) | {"generated": 1, "part": UNLABELLED}
    added |= {name: np.full(len(new), value) for name, value in constants.items()}
    added |= given
    if confidence is not None:
        added["confidence"] = confidence

    def joined(old: Cloud, kept: Indices | slice) -> tuple[Points, Fields]:
        fields = dict(old.fields)
        fields.setdefault("generated", np.zeros(len(old), np.uint8))
        for name, values in given.items():
            fields.setdefault(name, np.zeros(len(old), values.dtype))
        if confidence is not None:
            # Points that an earlier completion added without one were never judged.
            fields.setdefault("confidence", (~old.generated).astype(np.float32))
        for name, values in fields.items():
            fields[name] = longer = padded(values[kept], len(new))
            if name in added:
                longer[len(longer) - len(new) :] = added[name]
        return np.concatenate([old.points[kept], new]), fields

    if mesh:
        vertices, fields = joined(Cloud(mesh.vertices, mesh.fields), _ALL)
        mesh = replace(mesh, vertices=vertices, fields=fields)
    points, fields = joined(cloud, kept)
    typed = {name: padded(text[kept], len(new)) for name, text in cloud.typed.items()}
    return replace(cloud, points=points, fields=fields, typed=typed, mesh=mesh)


def layer_of(cloud: Cloud, *, generated: bool) -> Cloud:
    """The new points alone, or the measured ones alone, which for a mesh are its own faces."""
    layer = cloud[cloud.generated == generated]
    if generated:  # with nothing of the file's but what says where they lie
        extras = tuple(each for each in cloud.extras if each.format in ("las", "text"))
        return replace(layer, from_mesh=False, sensors=(), extras=extras, layout=None)
    return replace(layer, mesh=cloud.mesh and cloud.mesh.keeping(~cloud.mesh.generated))


def spread_labels(labels: NDArray[Any], sample: Points, points: Points) -> NDArray[Any]:
    """For each of `points`, the label of a point of `sample` near it."""
    tree = scipy.spatial.KDTree(sample)
    pieces = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
    # Approximate, since the exact nearest of a far outlier takes long to find.
    return np.concatenate([labels[tree.query(each, eps=1, workers=-1)[1]] for each in pieces])


def _with_own_fields_apart(cloud: Cloud, others: list[str], *, judged: bool) -> Cloud:
    """A user's fields that have the names of ours become `source_…`."""
    new, fields = cloud.generated, cloud.fields
    own = [] if new.any() else ["generated", "part"]
    if not (new.any() and has_numbers(fields, ("method",)) and not fields["method"][~new].any()):
        own += others  # `with_new_points` alone marks a cloud as completed, and adds no method
    if judged and "confidence" in fields:
        values = fields["confidence"]
        if not (new.any() and values.dtype.kind == "f" and (values[~new] == 1).all()):
            own.append("confidence")
    names = {}
    for name in filter(fields.__contains__, own):
        names[name] = f"source_{name}"
        while names[name] in fields:
            names[name] = f"source_{names[name]}"
    return cloud.renamed(names)


def _cropped(mesh: Mesh, samples: Points, kept: Indices) -> Mesh:
    is_kept = np.bincount(kept, minlength=len(samples))
    faces = mesh.faces
    middles = np.add.reduceat(mesh.vertices[faces.corners], faces.starts) / faces.sizes[:, None]
    stays = mesh.loose
    stays[stays] = spread_labels(is_kept, samples, mesh.vertices[stays]) > 0
    mesh = replace(mesh, faces=faces[spread_labels(is_kept, samples, middles) > 0])
    return mesh.keeping(stays | ~mesh.loose)
