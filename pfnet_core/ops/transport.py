"""An approximate earth mover's distance."""

import torch
from torch import Tensor

from pfnet_core.ops.clouds import check_clouds

_BLUR = 0.004
_ROUNDS = 20
_FARTHEST_FELT = 30.0
"""In units of the blur. Beyond it, the matching's weights would underflow."""


def transport_distance(predicted: Tensor, truth: Tensor) -> Tensor:
    """(B,): the mean squared distance under a soft one-to-one matching, by Sinkhorn's method.

    Unlike Chamfer distance, it charges for clumps. It holds (B, n, m) costs: keep clouds small.
    """
    check_clouds(predicted, truth)
    middle = truth.detach().mean(dim=1, keepdim=True)  # or the product's rounding drowns the costs
    predicted, truth = predicted - middle, truth - middle
    lengths = predicted.square().sum(dim=2, keepdim=True) + truth.square().sum(dim=2)[:, None]
    with torch.autocast(truth.device.type, enabled=False):
        costs = torch.baddbmm(lengths, predicted, truth.mT, alpha=-2)
    with torch.no_grad(), torch.autocast(truth.device.type, enabled=False):
        excess = costs - costs.amin(dim=2, keepdim=True)
        excess -= excess.amin(dim=1, keepdim=True)
        affinity = excess.div_(-_BLUR).clamp_(min=-_FARTHEST_FELT).exp_()
        rows = torch.ones_like(affinity[..., :1])
        for _ in range(_ROUNDS):
            columns = 1 / (rows.mT @ affinity)
            rows = 1 / (affinity @ columns.mT)
        matching = affinity * rows * columns
    return (matching * costs).sum(dim=2).mean(dim=1)
