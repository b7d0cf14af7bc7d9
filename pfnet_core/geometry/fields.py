"""Values by name, one for each point, vertex or face."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Fields = dict[str, NDArray[Any]]

COLOUR = ("red", "green", "blue")
NORMAL = ("nx", "ny", "nz")
ADDED = ("generated", "part", "confidence", "method", "object")
"""What a completion adds, besides normals."""


def taken(fields: Fields, rows: Any) -> Fields:
    return {name: values[rows] for name, values in fields.items()}


def padded(values: NDArray[Any], count: int, fill: int = 0) -> NDArray[Any]:
    """With `count` more rows, which are zero or empty unless `fill` is given."""
    longer = np.concatenate([values, np.zeros((count, *values.shape[1:]), values.dtype)])
    if fill:
        longer[len(values) :] = fill
    return longer


def has_numbers(fields: Fields, names: tuple[str, ...]) -> bool:
    return all(
        name in fields and fields[name].dtype.kind in "iuf" and fields[name].ndim == 1
        for name in names
    )


def white_of(fields: Fields) -> int:
    """The value of a full colour channel: files have fractions, 8 bits or 16."""
    brightest = max(np.nan_to_num(fields[name], posinf=0).max(initial=0) for name in COLOUR)
    return 1 if brightest < 2 else 255 if brightest < 256 else 65535


def colours_of(fields: Fields) -> NDArray[np.floating] | None:
    """(N, 3) from 0 to 1."""
    if not has_numbers(fields, COLOUR):
        return None
    colours = np.nan_to_num(np.column_stack([fields[name] for name in COLOUR]))
    return np.clip(colours / white_of(fields), 0, 1)


def colour_bytes(fields: Fields) -> Fields:
    """Red, green and blue in 8 bits; nothing where there is no colour."""
    if not has_numbers(fields, COLOUR):
        return {}
    white = white_of(fields)

    def converted(values: NDArray[Any]) -> NDArray[Any]:
        values = np.nan_to_num(values.astype(np.float32)).clip(0, white)
        # The high byte is right whether 8 bits were multiplied by 256 or by 257.
        return (values // 256 if white > 255 else np.rint(values * (255 / white))).astype(np.uint8)

    return {name: converted(fields[name]) for name in COLOUR}


def generated_in(fields: Fields, count: int) -> NDArray[np.bool_]:
    """Which points a completion added. A user's own field of that name marks none."""
    if has_numbers(fields, ("generated",)):
        new = fields["generated"] == 1
        if new.any() and (new | (fields["generated"] == 0)).all():
            sure = has_numbers(fields, ("confidence",)) and (fields["confidence"][~new] == 1).all()
            last = new[new.argmax() :].all() and ("part" in fields or not new[0])
            if sure or last:  # measured points have a confidence of 1, and are written first
                return new
    return np.zeros(count, bool)
