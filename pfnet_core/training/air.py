"""A loss against hedging.

Where a network is unsure, Chamfer distance pays it to scatter a few points over every place that
a surface might be, since one of them spares many true points a long way to the nearest.
"""

from torch import Tensor

from pfnet_core import ops

_ON_SURFACE = 0.04
"""About the gap between 2,048 points of a shape in its unit sphere."""


def air_loss(generated: Tensor, whole: Tensor) -> Tensor:
    """How far `generated` (B, n, 3) lie off the complete shapes `whole` (B, m, 3), on average."""
    distances = ops.nearest_distances(generated, whole).clamp(min=_ON_SURFACE**2).sqrt()
    return (distances - _ON_SURFACE).mean()
