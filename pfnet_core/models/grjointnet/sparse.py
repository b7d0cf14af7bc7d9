"""Drawing the sparse cloud from the completed grid's cells and the input's points."""

import torch
from torch import Tensor

from pfnet_core.ops import gather_points, gridding_reverse

SPARSE = 512
_GOLDEN = (5**0.5 - 1) / 2


def draw_sparse(
    grids: Tensor, chances: Tensor, cloud: Tensor, grid_share: Tensor
) -> tuple[Tensor, Tensor]:
    """(B, SPARSE, 3): `grid_share` (B,) of them from cells, by `chances` (B, cells); and which.

    The rest are the first of `cloud`, whose farthest-point order spreads them evenly. Each drawn
    cell comes from its own equal slice of the chances, so the draw needs no random state.
    """
    slots = torch.arange(SPARSE, device=cloud.device)
    from_grid = (SPARSE * grid_share[:, None]).round().long()
    totals = chances.cumsum(dim=1)
    quantiles = (slots + ((slots + 1) * _GOLDEN).frac()) / from_grid.clamp(min=1)
    cells = torch.searchsorted(totals, quantiles.clamp(max=1) * totals[:, -1:])
    grown = gridding_reverse(grids, cells.clamp(max=totals.shape[1] - 1))
    kept = gather_points(cloud, (slots - from_grid).clamp(min=0))
    drawn = slots < from_grid
    return torch.where(drawn[..., None], grown, kept), drawn
