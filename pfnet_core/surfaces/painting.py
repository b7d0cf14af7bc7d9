"""Carrying values such as colours from measured points over to new ones."""

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.surfaces.surfels import Values, thinned, tree_of

_SITES, _NEIGHBOURS = 2000, 6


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
