"""Drawing a noisy scan back into a sheet.

Farthest-point sampling picks the extremes of the noise, which pass for the two sides of a slab.
"""

import numpy as np
import scipy

from pfnet_core.geometry import Frame, Points
from pfnet_core.geometry.vectors import principal_axes

_MAX_POINTS, _PROBES, _PATCHES = 12_000, 192, 1500
_COUNTS = 24, 48, 96, 192, 384
_FLAT, _SHARE = 0.5, 0.4
"""The noise shows once this share of the patches are so much thinner than they are wide."""
_TWO_SHEETS = 0.83
"""Mean over deviation of a patch's offsets: 0.8 for a sensor's noise, and 1 for a slab's sides."""
_FEW, _CRISP, _CRISP_SHARE = 10, 0.3, 0.1
"""Patches of so few points are seldom thinner than this, over the noise or their width."""
_MAX_REACH = 0.3
"""Of a patch, in the scan's radius."""
_SIZES, _NOISE_LEFT = (4000, 10_000), (0.01, 0.003)
"""In that radius, by the number of points. The networks know a sparse scan's noise from training,
and do worse without it. A dense scan has wilder extremes."""
_STRENGTH = 3.0
"""Over 1, since the thinner patches give the noise, and those that face the sensor have more."""


def denoised(points: Points) -> Points:
    """`points` after a Wiener filter in each patch, or the same array if they show little noise.

    It takes out only as much spread as the noise explains, so edges and rods keep theirs.
    """
    some = points[np.random.default_rng(0).permutation(len(points))[:_MAX_POINTS]]
    tree, radius = scipy.spatial.KDTree(some, balanced_tree=False), Frame.of_complete(some).radius
    noise, count = _noise_of(tree, radius)
    left = radius * np.interp(len(points), _SIZES, _NOISE_LEFT)
    if noise <= left or _has_crisp_places(tree, noise):
        return points
    patches = some[tree.query(some[:_PATCHES], count)[1]]
    deviations, axes = principal_axes(patches)
    losses = _STRENGTH / np.maximum((deviations / noise) ** 2, _STRENGTH) * (1, 1, 0)
    filters, centres = (1 - left / noise) * axes * losses[:, None] @ axes.mT, patches.mean(axis=1)
    nearest = scipy.spatial.KDTree(centres).query(points, eps=0.5)[1]
    return points - np.einsum("nxy,ny->nx", filters[nearest], points - centres[nearest])


def _noise_of(tree: "scipy.spatial.KDTree", radius: float) -> tuple[float, int]:
    """Its standard deviation and the size of patch that shows it, or zeros if none does."""
    for count in (each for each in _COUNTS if each < tree.n):
        gaps, nearest = tree.query(tree.data[:_PROBES], count)
        if np.median(gaps[:, -1]) > _MAX_REACH * radius:
            break
        patches = tree.data[nearest]
        deviations, axes = principal_axes(patches)
        thickness, width, _ = deviations.T
        if np.mean(flat := thickness < _FLAT * width) > _SHARE:
            offsets = (patches - patches.mean(axis=1, keepdims=True)) @ axes[..., :1]
            if np.mean((np.abs(offsets).mean(axis=(1, 2)) > _TWO_SHEETS * thickness)[flat]) > 0.5:
                break
            return float(np.quantile(thickness, _SHARE) * np.sqrt(count / (count - 3))), count
    return 0, 0


def _has_crisp_places(tree: "scipy.spatial.KDTree", noise: float) -> bool:
    """Noise is everywhere. Ribs, links and thin walls only look like it from afar."""
    patches = tree.data[tree.query(tree.data[: 2 * _PROBES], _FEW)[1]]
    thickness, width, _ = principal_axes(patches)[0].T
    return bool(np.mean(thickness < _CRISP * min(noise, np.median(width))) > _CRISP_SHARE)
