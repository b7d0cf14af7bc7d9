"""Carrying values such as colours from measured points over to new ones."""

import numpy as np
import scipy

from pfnet_core.geometry import Cloud, Points
from pfnet_core.geometry.fields import COLOUR, Fields, has_numbers
from pfnet_core.geometry.vectors import Mask, Values
from pfnet_core.surfaces.surfels import thinned, tree_of

_SITES, _NEIGHBOURS = 2000, 6


def paint(fields: Fields, chosen: Mask, points: Points, known: Cloud) -> None:
    """Give the `chosen` rows of `points`' `fields` the colours that continue those of `known`."""
    if chosen.any() and has_numbers(fields, COLOUR) and has_numbers(known.fields, COLOUR):
        colours = np.nan_to_num(np.column_stack([known.fields[name] for name in COLOUR]))
        colours = continued_values(known.points, colours, points[chosen])
        for name, values in zip(COLOUR, colours.T, strict=True):
            fields[name][chosen] = values + 0.5 * (fields[name].dtype.kind != "f")


def continued_values(known: Points, values: Values, new: Points) -> Values:
    """For `new` points: those of `values` (N, d) at the rim, fading into each other away from it.

    The nearest point's alone would run in streaks. This is Shepard's (1968) interpolation.
    """
    tree, sites = tree_of(known), thinned(new, _SITES)
    rim = np.unique(tree.query(sites, min(_NEIGHBOURS, len(known)), eps=0.2)[1])
    weights = _weights(scipy.spatial.distance.cdist(sites, known[rim]), 4)
    values = np.concatenate([values[rim], weights @ values[rim]])
    gaps, nearest = tree_of(np.concatenate([known[rim], sites])).query(
        new, min(_NEIGHBOURS, len(values))
    )
    return np.einsum("nk,nkd->nd", _weights(gaps, 2), values[nearest])


def _weights(distances: Values, power: int) -> Values:
    weights = (distances / (distances.max() or 1) + 1e-6) ** -power
    return weights / weights.sum(axis=1, keepdims=True)
