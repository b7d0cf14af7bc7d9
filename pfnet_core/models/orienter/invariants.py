"""A scan as quantities that turn with it, and as numbers that no turn or mirror changes."""

from typing import NamedTuple

import torch
from torch import Tensor

from pfnet_core.models.local_geometry import patch_shapes, square_matrices, to_neighbours

VECTORS, TENSORS, TOKEN_FACTS, PAIR_FACTS = 3, 3, 20, 14
_NEIGHBOURS = 20


class Geometry(NamedTuple):
    vectors: Tensor
    """(B, n, VECTORS, 3): a token's position, that along its normal, and its patch's drift."""
    tensors: Tensor
    """(B, n, TENSORS, 9): its normal's outer product, its patch's spread, its position's square."""
    tokens: Tensor
    """(B, n, TOKEN_FACTS) invariants."""
    pairs: Tensor
    """(B, PAIR_FACTS, n, n) invariants."""


def describe(cloud: Tensor, count: int) -> Geometry:
    """For the first `count` points of `cloud` (B, N, 3), which is in the unit sphere."""
    points = cloud[:, :count].contiguous()
    patches = patch_shapes(to_neighbours(points, cloud, _NEIGHBOURS))
    normal, spread = square_matrices(patches.normal), square_matrices(patches.spread)
    drift = patches.drift / patches.size.sqrt()
    vectors = torch.stack([points, (normal * points[:, :, None]).sum(dim=3), drift], dim=2)
    tensors = torch.stack([normal.flatten(2), spread.flatten(2), outer(points)], dim=2)
    facts = [(each @ each.mT).flatten(2) for each in (vectors, tensors)]
    tokens = torch.cat([*facts, 2 * patches.flatness, 5 * patches.size.sqrt()], dim=2)
    return Geometry(vectors, tensors, 2 * tokens, _pair_facts(points, drift, tensors))


def outer(vectors: Tensor) -> Tensor:
    """(..., 9): each vector's outer product with itself."""
    return (vectors[..., None] * vectors[..., None, :]).flatten(-2)


def _pair_facts(points: Tensor, drift: Tensor, tensors: Tensor) -> Tensor:
    """How far apart two tokens are, and how each one's surface lies to the line between them."""
    normal, spread, squares = tensors.unbind(dim=2)
    products = points @ points.mT
    lengths = products.diagonal(dim1=1, dim2=2)
    gaps = (lengths[:, None] + lengths[..., None] - 2 * products).clamp(min=0)
    softened = gaps + 1e-3

    def along_line(matrix: Tensor) -> Tensor:
        """(q - p) M (q - p), multiplied out so that it needs no (B, n, n, 3)."""
        pulled = (matrix.unflatten(2, (3, 3)) * points[:, :, None]).sum(dim=3)
        own = (pulled * points).sum(dim=2, keepdim=True)
        return (matrix @ squares.mT - 2 * pulled @ points.mT + own) / softened

    facing, lying, parallel = along_line(normal), along_line(spread), normal @ normal.mT
    inwards = (drift @ points.mT - (drift * points).sum(dim=2, keepdim=True)) * softened.rsqrt()
    coplanar = parallel / (1 + 200 * facing.clamp(min=0) * gaps)
    facts = [softened.sqrt(), 1 / (1 + 20 * gaps), 2 * products, parallel, parallel**4, coplanar]
    facts += [spread @ spread.mT, facing * facing.mT]
    facts += [each for one_way in (facing, lying, inwards) for each in (one_way, one_way.mT)]
    return torch.stack(facts, dim=1)
