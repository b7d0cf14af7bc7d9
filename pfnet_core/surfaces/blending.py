"""Bringing guessed points into line with the measured surface where they meet it."""

from collections.abc import Sequence

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Mask, dot
from pfnet_core.surfaces.rims import Rim
from pfnet_core.surfaces.surfels import NEIGHBOURS, Surfels, tree_of

_PARTNERS, _MIN_PARTNERS, _ANCHORS = 8, 3, 12
_MIN_ALIGNMENT, _MAX_OVERLAP = 0.85, 0.6
_FADE = 2.5
"""How many times `reach` from a rim the correction has died away."""


def blended(guesses: Points, surfels: Surfels, rims: Sequence[Rim], reach: float) -> Points:
    """`guesses`, moved so that no step is left where they go on from one of `rims`.

    Only a sheet that starts within `reach` of a rim, and in its direction, is taken to meet it.
    """
    if not rims or len(guesses) < NEIGHBOURS:
        return guesses
    indices = np.concatenate([rim.indices for rim in rims])
    onward = np.concatenate([rim.onward for rim in rims])
    edge, normals, new = surfels.smoothed(indices), surfels.normals[indices], Surfels.of(guesses)
    gaps, partners = new.tree.query(edge, _PARTNERS)
    offsets = guesses[partners] - edge[:, None]
    meets = (gaps < reach) & (dot(offsets, onward[:, None]) > 0)
    meets &= ~_is_backed(edge, onward, new, reach)[:, None]
    meets &= np.abs(dot(new.normals[partners], normals[:, None])) > _MIN_ALIGNMENT
    joined = meets.sum(axis=1) >= _MIN_PARTNERS
    if joined.sum() < _ANCHORS:
        return guesses
    # Along the mean of both normals, a surface that merely bends has no step.
    theirs = (
        new.normals[partners] * np.sign(dot(new.normals[partners], normals[:, None]))[..., None]
    )
    heights = dot(offsets, normals[:, None] + theirs) / 2
    steps = (heights * meets).sum(axis=1)[joined] / meets.sum(axis=1)[joined]
    gaps, anchors = tree_of(edge[joined]).query(guesses, _ANCHORS)
    weights = 1 / (gaps + reach / 10) ** 2
    moves = np.einsum("nk,nkx->nx", weights, (steps[:, None] * normals[joined])[anchors])
    fading = np.cos(np.pi / 2 * np.minimum(gaps[:, 0] / (_FADE * reach), 1)) ** 2
    return guesses - moves * (fading / weights.sum(axis=1))[:, None]


def _is_backed(edge: Points, onward: Points, new: Surfels, reach: float) -> Mask:
    """Where `new` runs on far behind the measured surface, as the other side of a slab does."""
    gaps, nearest = new.nearest(edge - reach * onward)
    return (gaps < reach) & (dot(edge - new.points[nearest], onward) > _MAX_OVERLAP * reach)
