"""Fitting a cloud's values to what a format can hold, and naming what is left behind."""

import re
from collections.abc import Iterable

import numpy as np

from pfnet_core.formats.common import AXES, distinct
from pfnet_core.geometry import Cloud, Faces
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, colour_bytes, white_of

TEXTURE = "the texture"
_SPACING_SHARE = 0.01
_FINE_STEP, _EXTENT_SHARE = 2.5e-4, 1e-6


def fits_float32(cloud: Cloud) -> bool:
    """Whether the measured points were float32, or its rounding is far below the points' spacing.

    A survey keeps its doubles however sparse it is, since its millimetres were measured.
    """
    errors = np.zeros(len(cloud))
    for axis in cloud.points.T:
        np.fmax(errors, np.abs(axis - axis.astype(np.float32)), out=errors)
    measured = ~cloud.generated
    if not errors.any() or (measured.any() and not errors[measured].any()):
        return True
    low, high = np.nanquantile(cloud.points[:: len(cloud) // 10_000 + 1], [0.02, 0.98], axis=0)
    extent = (high - low).max()
    spacing = extent / np.sqrt(len(cloud))
    return bool(
        errors.max() < min(_SPACING_SHARE * spacing, max(_FINE_STEP, _EXTENT_SHARE * extent))
    )


def axis_columns(cloud: Cloud) -> Fields:
    """x, y and z for a binary file. Many programs read no doubles."""
    points = cloud.points.astype(np.float32) if fits_float32(cloud) else cloud.points
    return dict(zip(AXES, points.T, strict=True))


def with_colour_bytes(fields: Fields) -> tuple[Fields, list[str]]:
    """With colours first and in 8 bits, as most formats expect; and what that leaves behind."""
    colours, left = colour_bytes(fields), []
    if colours and (white := white_of(fields)) > 255:
        lows = [(fields[name] % 256.0, colours[name]) for name in COLOUR]
        if not all(((low == 0) | (low == high)).all() for low, high in lows):
            left.append("the colours' lower 8 bits")
    if colours and "alpha" in fields and fields["alpha"].dtype.kind in "iuf":
        alpha = fields["alpha"]
        if alpha.dtype != np.uint8 and white != 255 and 0 <= alpha.min() <= alpha.max() <= white:
            colours["alpha"] = np.rint(alpha * (255 / white)).astype(np.uint8)
    return colours | {name: each for name, each in fields.items() if name not in colours}, left


def flattened(fields: Fields) -> Fields:
    """With one value a point in each."""
    names, columns = [], []
    for name, values in fields.items():
        values = values.astype(np.uint8) if values.dtype == bool else values
        pieces = list(values.reshape(len(values), -1).T) if values.ndim > 1 else [values]
        names += [f"{name}_{n}" for n in range(len(pieces))] if values.ndim > 1 else [name]
        columns += pieces
    return dict(zip(distinct([*AXES, *names])[len(AXES) :], columns, strict=True))


def numeric(fields: Fields) -> tuple[Fields, list[str]]:
    """For a format that has no text, and no spaces in its names; and what that leaves behind."""
    wider = {"bool": np.uint8, "float16": np.float32}
    kept = {name: values for name, values in fields.items() if values.dtype.kind in "biuf"}
    left = field_labels(name for name in fields if name not in kept)
    kept, names = with_plain_names(kept)
    kept = {
        n: each.astype(wider.get(each.dtype.name, each.dtype), copy=False)
        for n, each in kept.items()
    }
    return kept, left + names


def with_plain_names(fields: Fields) -> tuple[Fields, list[str]]:
    """In ASCII letters, digits and underscores, as PDAL needs; and the names that this changes."""
    plain = (re.sub(r"\W+", "_", name, flags=re.ASCII) for name in fields)
    names = dict(zip(fields, distinct([*AXES, *plain])[len(AXES) :], strict=True))
    left = [
        f"the name {old} (now {new})" for old, new in names.items() if new != old.replace(" ", "_")
    ]
    return {names[name]: values for name, values in fields.items()}, left


def field_labels(names: Iterable[str]) -> list[str]:
    """For naming what is left behind."""
    groups = dict.fromkeys(COLOUR, "the colours") | dict.fromkeys(NORMAL, "the normals")
    return [groups.get(name, f"the field {name}") for name in names]


def face_labels(faces: Faces, but: Iterable[str] = ()) -> list[str]:
    """The faces' fields, as left behind."""
    return [
        f"{label} of the faces" for label in field_labels(n for n in faces.fields if n not in but)
    ]
